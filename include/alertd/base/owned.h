/* g_autoptr for plain structs: `OWNED(config) config = ...` is freed when it leaves scope. */
#pragma once

#define OWNED(type) __attribute__((cleanup(type##_cleanup))) struct type *

/* Goes after the declaration of TYPE_free(). */
#define DEFINE_OWNED(type)                                                                         \
    __attribute__((unused)) static inline void type##_cleanup(struct type **owner)                 \
    {                                                                                              \
        if (*owner)                                                                                \
            type##_free(*owner);                                                                   \
    }

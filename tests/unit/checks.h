/* Assertions that say which input failed, and dice for the property tests. */
#pragma once

#include "unit.h"

#include <glib.h>
#include <string.h>

#define PROPERTY_SEED 20260105
#define PROPERTY_RUNS 3000

/* Frees `result`. */
__attribute__((unused)) static inline void check_text(const char *input, char *result,
                                                      const char *expected)
{
    if (g_strcmp0(result, expected) != 0)
        fail_msg("[%s] gave [%s], not [%s]", input ? input : "NULL", result ? result : "NULL",
                 expected ? expected : "NULL");
    g_free(result);
}

/* Clears `*error`. */
__attribute__((unused)) static inline void check_refusal(const char *input, const void *result,
                                                         GError **error, const char *reason)
{
    const char *message = *error ? (*error)->message : "";
    if (result || !strstr(message, reason))
        fail_msg("[%.200s] was %s [%s], not refused with [%s]", input,
                 result ? "accepted" : "refused with", message, reason);
    g_clear_error(error);
}

#define PICK(dice, choices) ((choices)[g_rand_int_range((dice), 0, (gint32)G_N_ELEMENTS(choices))])

/* Up to `most` of `pieces`, drawn at random and joined. The caller frees it. */
__attribute__((unused)) static inline char *jumble(GRand *dice, const char *const *pieces,
                                                   size_t count, int most)
{
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(dice, 0, most + 1); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(dice, 0, (gint32)count)]);
    return g_string_free(text, FALSE);
}

/* `piece`, `times` over. The caller frees it. */
__attribute__((unused)) static inline char *repeat(const char *piece, size_t times)
{
    GString *text = g_string_new(NULL);
    while (times--)
        g_string_append(text, piece);
    return g_string_free(text, FALSE);
}

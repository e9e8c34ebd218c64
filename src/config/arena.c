#include "arena.h"

struct belonging {
    void *thing;
    GDestroyNotify destroy;
};

struct arena {
    GArray *belongings;
};

struct arena *arena_new(void)
{
    struct arena *arena = g_new(struct arena, 1);
    arena->belongings = g_array_new(false, false, sizeof(struct belonging));
    return arena;
}

void arena_free(struct arena *arena)
{
    for (unsigned i = 0; i < arena->belongings->len; i++) {
        const struct belonging *belonging = &g_array_index(arena->belongings, struct belonging, i);
        belonging->destroy(belonging->thing);
    }
    g_array_unref(arena->belongings);
    g_free(arena);
}

void *arena_adopt(struct arena *arena, void *thing, GDestroyNotify destroy)
{
    struct belonging belonging = {thing, destroy};
    if (thing)
        g_array_append_val(arena->belongings, belonging);
    return thing;
}

void *arena_keep(struct arena *arena, void *memory)
{
    return arena_adopt(arena, memory, g_free);
}

const char *arena_copy(struct arena *arena, const char *text)
{
    return arena_keep(arena, g_strdup(text));
}

/* Things that are freed together. One thread at a time. */
#pragma once

#include "alertd/base/owned.h"

#include <glib.h>
#include <stdbool.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
DEFINE_OWNED(arena)

/* Takes over `thing`, which may be NULL, and returns it. */
void *arena_adopt(struct arena *arena, void *thing, GDestroyNotify destroy);
/* As arena_adopt(), for what g_free() frees. */
void *arena_keep(struct arena *arena, void *memory);
const char *arena_copy(struct arena *arena, const char *text);

/* Zeroed; NULL for a count of 0. */
#define ARENA_NEW(arena, type, count) ((type *)arena_keep((arena), g_new0(type, (count))))

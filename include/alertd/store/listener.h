/* A connection of its own for a rule's `listen`. One thread at a time. */
#pragma once

#include "alertd/store/source.h"

struct listener;

struct listener *listener_new(struct source *source, const struct rule *rule, GError **error);
void listener_free(struct listener *listener);

/* Waits for a burst of notifications, and returns its distinct payloads, perhaps none. Past
 * `most` it drops the rest and sets `*overflowed`. NULL once the connection is lost. */
GPtrArray *listener_wait(struct listener *listener, unsigned most, bool *overflowed,
                         GError **error);

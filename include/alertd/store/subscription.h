/* A rule's `listen`. All rules of one database share a connection. One thread at a time. */
#pragma once

#include "alertd/store/source.h"

/* For more accounts than this at once, a scan is cheaper. */
#define MOST_PAYLOADS 2000

struct subscription;

/* Returns once the server has taken the LISTEN. */
struct subscription *subscription_new(struct source *source, const struct rule *rule,
                                      GError **error);
void subscription_free(struct subscription *subscription);

/* Waits for a burst of notifications, and returns its distinct payloads, perhaps none. Past
 * MOST_PAYLOADS it drops the rest and sets `*overflowed`. NULL once the connection is lost. */
GPtrArray *subscription_wait(struct subscription *subscription, bool *overflowed, GError **error);

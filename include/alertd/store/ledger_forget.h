/* The ledger's calls for `alertd forget`. */
#pragma once

#include "alertd/store/ledger.h"

/* Adds the account's own addresses that the ledger holds to an array that owns its text. A
 * channel's fixed address is the operator's, and is left out. */
bool ledger_past_addresses(struct ledger *ledger, const struct config *config, const char *account,
                           GPtrArray *addresses, GError **error);

typedef void event_callback(void *context, const char *key, const char *body);

/* Reads every event. `on_event` hears of each that holds one of `words`, and of a few more. */
bool ledger_search_events(struct ledger *ledger, const GPtrArray *words, event_callback *on_event,
                          void *context, GError **error);

struct erasure {
    const char *account, *who;
    const GPtrArray *addresses, *event_keys;
    const GPtrArray *event_bodies; /* for each, what may still be sent of it, or NULL */

    /* The answer: */
    bool is_busy; /* a daemon works on one of its deliveries, so nothing has changed */
    int64_t deliveries;
};

bool ledger_forget(struct ledger *ledger, struct erasure *erasure, GError **error);

/* The ledger's calls for events. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger.h"

/* Owns `account` and `address`. */
struct routed_delivery {
    struct identifier id;
    const struct route *route;
    const struct channel *channel;
    char *account, *address;
    bool is_suppressed; /* by the route's cooldown */
    int version;        /* of the standing that was judged, if the route has one */
    bool is_recorded;   /* the answer: false for a repeat, or inside the route's cooldown */
};

/* An empty array of them, which frees their text. */
GArray *routed_deliveries_new(void);

/* Borrows everything. */
struct routed_event {
    const char *key; /* distinct within a call */
    const char *body;
    GArray *deliveries; /* of struct routed_delivery */
    bool is_new;        /* the answer */
};

/* A delivery that now waits. */
typedef void waiting_callback(void *context, const char *delivery, const char *channel,
                              const char *origin);

/* All or nothing. `on_waiting` hears of each delivery that was recorded, or revived because its
 * event came again. No pool takes them for `reserve`. */
bool ledger_record_events(struct ledger *ledger, struct routed_event *const *events, size_t count,
                          millis reserve, waiting_callback *on_waiting, void *context,
                          GError **error);

/* Owns its text. */
struct own_event {
    char *key, *body;
};

/* An empty array of them, which frees their text. */
GArray *own_events_new(void);

/* An array of `struct own_event`: a page of those not yet recorded as routed, oldest first. It
 * starts past the key `after`, which is empty for the first. */
GArray *ledger_own_events(struct ledger *ledger, const char *after, GError **error);

/* The ledger's calls that keep a daemon known and the history short. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger.h"

/* Says which rules, routes and channels are in use. `is_new` has deferrals judged again. */
bool ledger_enrol(struct ledger *ledger, const struct config *config, bool is_new, GError **error);

enum news {
    NEWS_QUEUE,    /* the named channel has work due */
    NEWS_RELEASED, /* the named rule may pass its brake */
    NEWS_EVENTS,   /* alertd's own events wait to be routed */
};

struct heartbeat {
    const char *daemon;
    bool is_once;
    void (*on_news)(void *context, enum news news, const char *name);
    void *context;
};

/* A daemon counts as alive for 10 s after this. Also sets the clock. */
bool ledger_beat(struct ledger *ledger, const struct config *config,
                 const struct heartbeat *heartbeat, GError **error);
bool ledger_leave(struct ledger *ledger, const char *daemon, GError **error);

/* Starts zeroed. */
struct pruning {
    struct identifier last;
    bool deliveries_are_done, is_done;
    int64_t removed, orphans;
};

/* Does one small batch. */
bool ledger_prune(struct ledger *ledger, millis keep, struct pruning *pruning, GError **error);

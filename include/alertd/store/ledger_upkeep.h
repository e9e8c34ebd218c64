/* The ledger's calls that keep a daemon known and the history short. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger.h"

/* The new channel `heir` has taken over the mutes of `donor`, which has left the config. */
typedef void inheritance_callback(const char *heir, const char *donor, int64_t mutes);

/* Says which rules, routes and channels are in use. If the config `is_new` and defers by other
 * settings than the last, deferred deliveries are judged again. `on_inheritance` may be NULL. */
bool ledger_enrol(struct ledger *ledger, const struct config *config, bool is_new,
                  inheritance_callback *on_inheritance, GError **error);

enum news_kind {
    NEWS_CHANNEL, /* how the named channel stands */
    NEWS_QUEUE,   /* the named channel has work due */
    NEWS_SCAN,    /* the named rule is to be scanned before its time */
    NEWS_BULK,    /* ledger_work_bulk() has work */
    NEWS_EVENTS,  /* alertd's own events wait to be routed */
};

/* Borrows its text. */
struct news {
    enum news_kind kind;
    const char *name;
    const char *origin, *accounts;     /* NEWS_QUEUE: whose work, as for origin_find() */
    wall_time accepted_at, retried_at; /* NEWS_CHANNEL: 0 for never */
};

struct heartbeat {
    const char *daemon;
    bool is_once;
    void (*on_news)(void *context, const struct news *news);
    void *context;
};

/* A daemon counts as alive for 10 s after this. Also sets the clock. */
bool ledger_beat(struct ledger *ledger, const struct config *config,
                 const struct heartbeat *heartbeat, GError **error);
/* Every few seconds, and at once if the caller has seen the clock `jump`. If the clock has been
 * set, moves what is scheduled along with it, and gives the `step`; else that is 0. */
bool ledger_keep_time(struct ledger *ledger, millis jump, millis longest_lease, millis *step,
                      GError **error);
bool ledger_leave(struct ledger *ledger, const char *daemon, GError **error);

/* Starts zeroed. */
struct pruning {
    struct identifier last;
    bool deliveries_are_done, is_done;
    int64_t removed;
};

/* Does one small batch. */
bool ledger_prune(struct ledger *ledger, millis keep, struct pruning *pruning, GError **error);

/* A delivery that is long overdue, and that no daemon's config can send. */
struct orphan {
    const char *id, *origin, *channel, *account, *level;
    const char *customer; /* NULL where it is the account */
    enum status status;   /* what it will end as */
    const char *event;    /* set by the caller, to be raised when it ends */
};

/* A batch, as an array of `struct orphan`. Their text lives in `text`. */
GArray *ledger_orphans(struct ledger *ledger, GStringChunk *text, GError **error);
bool ledger_end_orphans(struct ledger *ledger, const GArray *orphans, const char *reason,
                        int64_t *ended, GError **error);

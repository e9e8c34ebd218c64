/* The ledger's calls for a pool: claim, permit, start and settle. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger.h"

#define MOST_QUEUES 32

/* The part of the ledger's queues that one pool takes one origin's deliveries from. Borrows its
 * text. */
struct claim_scope {
    const char *carrier, *origin;
    struct {
        const char *name;
        unsigned tiers;    /* a bit for each */
    } queues[MOST_QUEUES]; /* its own first, then those of the channels that it stands in for */
    size_t queue_count;
};

struct claim_limits {
    unsigned total, first_tries, retries;
    int64_t bytes;   /* of events; the one that passes this is the last */
    wall_time since; /* first tries that came due earlier are passed over */
    bool is_probe;   /* takes the newest first try, not the oldest */
    millis lease;
    const char *only; /* instead of all that: this delivery, due or not */
};

/* A lease on one address of a delivery. Owns its text. */
struct claim {
    struct identifier id;
    int place; /* from 1 in a list */
    int64_t fence;
    char *origin, *channel, *account, *overrides_level;
    char *address;        /* as it was last read, or NULL */
    char *escalated_from; /* the channel that could not reach the account, or NULL */
    wall_time created_at, due_at;
    enum tier tier;
    struct track_record record;
    wall_time failed_at; /* when its first failed attempt ended, or 0 */
    unsigned lapses;
    bool was_started;      /* by a daemon that never said how it went */
    bool is_reported;      /* the provider has since said that it has the message */
    bool has_mutes;        /* something, anyone's, is muted */
    wall_time accepted_at; /* when the carrier last had a message accepted, or 0 */
    char *event;           /* JSON, or NULL for an alert */
    bool event_is_own;

    /* The rest of its list. */
    char *list;                  /* every address that it has had; NULL unless it is a list */
    bool is_sent;                /* to one of them */
    char *reached, *first_reply; /* those, and what was said to the first; or NULL */
    bool is_superseded;          /* by a later alert */
    unsigned others_waiting;
    char *others_untried; /* their addresses, with commas; or NULL */
    char *others_ended;   /* their statuses, with commas; or NULL */
};

void claim_clear(struct claim *claim);

/* An array of `struct claim`, each for the caller to clear. */
GArray *ledger_claim(struct ledger *ledger, const struct claim_scope *scope,
                     const struct claim_limits *limits, GError **error);
/* How long until each tier has something to claim; FOREVER if nothing waits in it. */
bool ledger_next_due(struct ledger *ledger, const struct claim_scope *scope,
                     millis waits[TIER_COUNT], GError **error);

struct permit {
    unsigned granted;
    millis first_in;    /* the rest follow at the channel's rate */
    int64_t used_today; /* with these */
};

/* Takes from the channel's rate and daily limit, for sends that begin within `horizon`. */
bool ledger_permit(struct ledger *ledger, const struct channel *channel, unsigned wanted,
                   millis horizon, int32_t today, struct permit *permit, GError **error);

/* Marks the send as begun. Fails also if the claim has been lost. With a `level`, it also records
 * that and the figures. */
bool ledger_start(struct ledger *ledger, const struct claim *claim, const char *carrier,
                  const char *level, struct figures figures, GError **error);

/* Whether the account's last delivery to this address on the claim's channel failed or expired.
 * False if the ledger does not answer. */
bool ledger_failed_before(struct ledger *ledger, const struct claim *claim, const char *address);

/* Borrows everything. NULL text leaves what the ledger has. */
struct settlement {
    const struct claim *claim;
    struct next_step step;         /* of the delivery; STATUS_SENT and not final if others wait */
    struct next_step address_step; /* of the address that was claimed */
    struct track_record record;    /* with this attempt */
    const char *new_list;          /* its addresses get rows of their own in the queue */
    instant attempted_at;          /* when the attempt ended; 0 if none was made */
    bool is_in_doubt;              /* the message may have left */
    bool is_dead_address;
    const char *address, *level, *reply, *reference;
    int32_t refund_day; /* gives a permit of that day back, unless 0 */
    const char *event;

    /* What the attempt said. */
    struct figures figures;
    unsigned segments;
    const char *subject, *text, *html; /* only with keep_text */

    bool is_ignored; /* by ledger_settle(): the claim had lapsed and the delivery changed hands */
};

enum health {
    HEALTH_NO_NEWS,
    HEALTH_UP,
    HEALTH_DOWN,
};

/* What a pool has learnt about its channel. */
struct health_report {
    wall_time accepted_at; /* when the last accepted attempt began, or 0 */
    enum health health;
    const char *reason;
    const char *event; /* raised if `health` is news to the ledger; may be NULL */

    bool has_woken_others; /* by ledger_settle(): this news has made deliveries due */
};

/* `count` may be 0. Safe to repeat after a failure. */
bool ledger_settle(struct ledger *ledger, const struct channel *carrier,
                   struct settlement *const *settlements, size_t count,
                   struct health_report *health, GError **error);

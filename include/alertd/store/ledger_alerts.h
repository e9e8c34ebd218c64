/* The ledger's calls for a rule: its scans, its cooldowns and its new alerts. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger_mutes.h"

/* Borrows its text. */
struct standing_query {
    const char *account;
    const char *customer;     /* for its mutes; NULL in all, or in none */
    const char *address;      /* a clean list, for its mutes; may be NULL */
    const char *level;        /* to count its alerts; may be NULL */
    struct standing standing; /* the answer, whose text lives in `text` */
};

/* With an empty `scope`, nobody counts as muted. */
bool ledger_standings(struct ledger *ledger, const char *origin, const char *channel,
                      struct mute_scope scope, struct standing_query *queries, size_t count,
                      GStringChunk *text, GError **error);

/* Stores the `rearmed_to` of each, unless its record has changed since it was read. */
bool ledger_rearm_levels(struct ledger *ledger, const char *origin, const char *channel,
                         const struct standing_query *standings, size_t count, GError **error);

/* The set of accounts whose cooldown key may be out of date, through a loss, reset or rearm. If
 * there are `most` or more, it has only some of them and `*are_too_many` is set. */
GHashTable *ledger_doubtful_keys(struct ledger *ledger, const struct rule *rule,
                                 const struct channel *channel, unsigned most, bool *are_too_many,
                                 GError **error);

/* Borrows its text. */
struct new_alert {
    struct identifier id;
    const char *account, *address, *level, *overrides_level;
    const char *escalated_from; /* a channel, or NULL */
    int version;                /* of the standing that was judged */
    wall_time imported_at;      /* not 0: no message, only the memory of one sent by other means */
    bool is_rearmed;            /* ... from which the account has already recovered */
    struct figures figures;     /* ... and those that stand for its own */
    bool is_recorded;           /* the answer: false if another daemon was first */
};

bool ledger_record_alerts(struct ledger *ledger, const char *origin, const char *channel,
                          struct new_alert *alerts, size_t count, GError **error);

struct tally {
    int64_t due, queued, suppressed, skipped, held;
    int64_t waiting, missed; /* of those suppressed: nothing has reached them yet */
};

struct scan_turn {
    millis wait;           /* 0 when the scan is this daemon's */
    bool is_released;      /* it may pass the brake */
    int64_t released_most; /* ... with no more alerts than this, unless it is 0 */
    unsigned failures;
    int64_t last_due; /* as the last scan counted them; -1 if there was none */
};

/* Unless `forced`, the turn comes when the interval has passed since any daemon's last scan.
 * Also tells the ledger whether the rule escalates. */
bool ledger_begin_scan(struct ledger *ledger, const struct rule *rule, const char *daemon,
                       bool forced, bool escalates, struct scan_turn *turn, GError **error);

/* For a released scan, before it queues anything. */
bool ledger_use_release(struct ledger *ledger, const struct rule *rule, GError **error);

struct scan_report {
    const char *failure; /* or NULL */
    struct tally tally;
    millis took;
    const char *held_event; /* raised if the brake has just begun to hold; may be NULL */
};

bool ledger_end_scan(struct ledger *ledger, const struct rule *rule, const char *daemon,
                     const struct scan_report *report, GError **error);

/* Asks whether an instant check may alert this many accounts despite the rule's brake. */
bool ledger_admit(struct ledger *ledger, const struct rule *rule, int64_t accounts,
                  bool *is_admitted, GError **error);

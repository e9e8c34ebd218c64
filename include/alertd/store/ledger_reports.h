/* What the commands read from the ledger. The text of each answer lives in the caller's `text`,
 * and is NULL where there is none; so is a time 0. Arrays are the caller's to unref. */
#pragma once

#include "alertd/store/ledger_alerts.h"

struct delivery_report {
    const char *id, *origin, *channel, *account, *event, *address, *level, *status;
    const char *carrier, *reply, *reference, *remote_state, *remote_detail;
    wall_time created_at, attempted_at, done_at, next_at, remote_at;
    int64_t attempts, unknowns, lapses;
};

/* NULL and 0 filter nothing. */
struct history_filter {
    const char *id; /* an account's or a delivery's */
    const char *event, *status, *origin, *channel;
    wall_time since;
    const char *before; /* the last delivery of the previous page */
};

/* An array of `struct delivery_report`, newest first. */
GArray *ledger_history(struct ledger *ledger, const struct history_filter *filter, unsigned wanted,
                       GStringChunk *text, GError **error);
/* The same, with the account's last delivery for each origin and channel. */
GArray *ledger_latest(struct ledger *ledger, const char *account, GStringChunk *text,
                      GError **error);

/* A mute that is in force, which has a `reason`, or else an operator's command. */
struct mark {
    wall_time at;
    const char *who, *command, *target, *reason;
};

/* An array of `struct mark`: the account's mutes, then its last few commands. */
GArray *ledger_marks(struct ledger *ledger, const char *account, GStringChunk *text,
                     GError **error);

struct daemon_report {
    const char *host, *version;
    int64_t pid;
    wall_time started_at;
    bool is_once;
};

/* An array of `struct daemon_report`: those alive, oldest first. */
GArray *ledger_daemons(struct ledger *ledger, GStringChunk *text, GError **error);

struct rule_report {
    const char *failure; /* of the last scan */
    int64_t failures;
    wall_time succeeded_at, held_since;
    struct tally tally; /* of the last scan that succeeded */
    millis took;
    bool is_scanning, by_once, is_released;
};

/* All zero for a rule that no daemon has known. */
bool ledger_rule_report(struct ledger *ledger, const struct rule *rule, struct rule_report *report,
                        GStringChunk *text, GError **error);

struct channel_report {
    const char *down_reason;
    wall_time down_since;
    int64_t used_today; /* of its daily limit */
};

bool ledger_channel_report(struct ledger *ledger, const struct channel *channel,
                           struct channel_report *report, GStringChunk *text, GError **error);

struct backlog {
    int64_t queued, retrying, deferred;
    millis lag;   /* the longest that one has been due */
    int64_t lost; /* of the last day's deliveries: failed, expired or unknown for good */
};

/* Reads every delivery that waits. */
bool ledger_backlog(struct ledger *ledger, const struct channel *channel, struct backlog *backlog,
                    GError **error);

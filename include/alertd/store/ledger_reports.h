/* What the commands read from the ledger. The text of each answer lives in the caller's `text`,
 * and is NULL where there is none; so is a time 0. Arrays are the caller's to unref.
 * Addresses are as address_shown() gives them. */
#pragma once

#include "alertd/store/ledger_alerts.h"

struct recipient_report {
    const char *address, *status, *reply, *remote_state;
};

/* An attempt that its delivery's own fields no longer tell of. */
struct attempt_report {
    int64_t number;
    wall_time at;
    const char *address, *carrier, *status, *reply;
};

struct delivery_report {
    const char *id, *origin, *channel, *account, *event, *address, *level, *status;
    const char *carrier, *reply, *reference, *remote_state, *remote_detail;
    wall_time created_at, attempted_at, done_at, next_at, remote_at;
    int64_t attempts, unknowns, lapses;
    GArray *recipients;       /* of struct recipient_report; freed with the array of deliveries */
    GArray *earlier_attempts; /* of struct attempt_report; likewise */

    const char *balance, *threshold; /* as they were read for it */
    int64_t segments;
    const char *escalated_from; /* the channel that could not reach the account */
    wall_time recovered_at;
    const char *subject, *text, *html; /* from ledger_add_texts() */
};

/* NULL and 0 filter nothing. */
struct history_filter {
    const char *id; /* an account's or a delivery's */
    const char *event, *origin, *channel;
    const char *status;         /* also any other of history_statuses */
    const GPtrArray *addresses; /* any of these, in lower case */
    wall_time since, until;
    bool by_end;        /* the period is that in which they ended, not in which they were created */
    const char *before; /* the last delivery of the previous page */
};

/* An array of `struct delivery_report`, newest first. */
GArray *ledger_history(struct ledger *ledger, const struct history_filter *filter, unsigned wanted,
                       GStringChunk *text, GError **error);
/* The same, with the account's last delivery for each origin and channel. */
GArray *ledger_latest(struct ledger *ledger, const char *account, GStringChunk *text,
                      GError **error);

/* Gives deliveries the words that keep_text has kept, in order and up to a few MiB. `*count` is how
 * many of them it has dealt with, and at least one if there is any. */
bool ledger_add_texts(struct ledger *ledger, GArray *deliveries, unsigned *count,
                      GStringChunk *text, GError **error);

bool ledger_knows_account(struct ledger *ledger, const char *account, bool *is_known,
                          GError **error);

/* Whose a rule's row was when it was last due, for the caller to free; NULL if that is not known.
 */
bool ledger_owner(struct ledger *ledger, const char *origin, const char *account, char **customer,
                  GError **error);

struct mute_report {
    const char *channel, *reason;
    const char *topic;   /* NULL for all */
    bool is_of_address;  /* and not of the account */
    const char *address; /* NULL also once it is forgotten */
    wall_time since, until;
};

/* An array of `struct mute_report`: those in force on the account, on addresses that were muted as
 * its own, and on `addresses`. */
GArray *ledger_mutes(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                     GStringChunk *text, GError **error);

struct action_report {
    wall_time at;
    const char *who, *command, *target;
    const char *topic; /* of a mute; NULL for all */
    wall_time until;   /* of a mute; 0 for no end */
};

/* An array of `struct action_report`: the last 100 commands on either, newest first. */
GArray *ledger_actions(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                       GStringChunk *text, GError **error);

/* A time during which an account was due and got no alert. */
struct skip_report {
    const char *origin, *channel, *verdict, *reason;
    const char *balance, *threshold; /* when it began */
    wall_time since, until;
};

/* An array of `struct skip_report`: the last 100, newest first. */
GArray *ledger_skip_reports(struct ledger *ledger, const char *account, GStringChunk *text,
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
    wall_time down_since, tried_at;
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

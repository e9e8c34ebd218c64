/* What operators change by command. The ledger keeps each change with `who` made it. */
#pragma once

#include "alertd/store/ledger_reports.h"

/* A delivery as a command found it. Its text lives in the caller's `text`. */
struct intervention {
    const char *origin, *channel, *account;
    const char *status; /* NULL if there is no such delivery */
    bool is_claimed;    /* a daemon is working on it, so it was left alone */
    bool is_changed;
    bool is_in_doubt; /* it may have been sent */
};

/* Makes a delivery due now, unless it arrived or a later one has taken its place. */
bool ledger_retry(struct ledger *ledger, const char *delivery, const char *who,
                  struct intervention *found, GStringChunk *text, GError **error);
/* Ends a delivery that waits. If it is in doubt, it counts as unanswered. */
bool ledger_cancel(struct ledger *ledger, const char *delivery, const char *who,
                   struct intervention *found, GStringChunk *text, GError **error);

/* Ends an account's cooldowns. NULL stands for every origin or channel. */
bool ledger_reset(struct ledger *ledger, const char *account, const char *origin,
                  const char *channel, const char *who, GError **error);

/* Has the rules with these names scanned before their time. */
bool ledger_want_scans(struct ledger *ledger, const GPtrArray *rules, GError **error);

/* Lets the next scan pass the brake with at most `most` alerts, or with any if that is 0. Changes
 * nothing unless the hold is still the one since `held_since`. */
struct release {
    const struct rule *rule;
    wall_time held_since;
    int64_t most;
    const char *who;
};

bool ledger_release(struct ledger *ledger, struct release release, bool *is_changed,
                    GError **error);

/* Takes a channel that is down to be up, and then raises `event`, which may be NULL. */
bool ledger_clear_channel(struct ledger *ledger, const struct channel *channel, const char *who,
                          const char *event, bool *is_changed, GError **error);

/* A retry or a cancellation of all that a filter matches. */
struct bulk_order {
    const char *command, *who;
    int64_t at_most; /* if more match, they are only counted */

    /* The answer. */
    int64_t matched, in_doubt;
    const char *channels; /* theirs, with commas between; in the caller's `text` */
};

bool ledger_order_bulk(struct ledger *ledger, const struct history_filter *filter,
                       struct bulk_order *order, GStringChunk *text, GError **error);

struct bulk_progress {
    int64_t done; /* by this call; 0 also if the rest is in others' hands */
    bool has_more;
};

/* Carries out a short batch of what anybody has ordered. */
bool ledger_work_bulk(struct ledger *ledger, struct bulk_progress *progress, GError **error);

/* The first request with some key. */
struct first_request {
    wall_time at;       /* 0 if the caller's is the first */
    const char *answer; /* in the caller's `text`; NULL unless it is known to be done */
};

bool ledger_begin_request(struct ledger *ledger, const char *key, struct first_request *first,
                          GStringChunk *text, GError **error);
/* Without an answer, the key is free again. */
bool ledger_end_request(struct ledger *ledger, const char *key, const char *answer, GError **error);

/* What operators change by command. The ledger keeps each change with `who` made it. */
#pragma once

#include "alertd/store/ledger.h"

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

/* Borrows its text. */
struct mute_change {
    const char *channel;
    const char *account; /* beside an address, only whose it is; may then be NULL */
    const char *address; /* NULL for the account as a whole */
    bool is_muted;
    wall_time until; /* 0 for no end */
    const char *who;
    const char *event; /* raised if something changes; may be NULL */
};

/* Unmuting an account also lifts the mutes of addresses that were recorded as its own. */
bool ledger_set_mute(struct ledger *ledger, const struct mute_change *change, bool *is_changed,
                     GError **error);

/* Lets the next scan pass a brake that holds. `*held` is 0 if it does not. */
bool ledger_release(struct ledger *ledger, const struct rule *rule, const char *who, int64_t *held,
                    GError **error);

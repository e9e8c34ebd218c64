/* The ledger's calls for alerted accounts that are healthy again. */
#pragma once

#include "alertd/store/ledger.h"

/* A cooldown whose account's recovery would matter. Owns its text. */
struct recoverable {
    char *account, *channel;
    int version;
    char *balance; /* that its alert was sent with, or NULL */
    bool was_recovered;

    /* For ledger_recover(): */
    bool is_healthy, has_risen, rearms;
    char *event;
};

/* `only_recent` leaves out the cooldowns that ended over a week ago. */

/* The accounts that have one but no open episode, from the page past `after`. Moves `after` on, and
 * empties it at the end. */
GPtrArray *ledger_watched_accounts(struct ledger *ledger, const struct rule *rule, GString *after,
                                   bool only_recent, GError **error);

/* Those of these accounts, as an array of `struct recoverable`. */
GArray *ledger_recoverable(struct ledger *ledger, const struct rule *rule,
                           const GPtrArray *accounts, bool only_recent, GError **error);

/* Marks the healthy ones, and raises the event of each account that has just recovered. */
bool ledger_recover(struct ledger *ledger, const struct rule *rule, const GArray *cooldowns,
                    GError **error);

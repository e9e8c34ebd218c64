/* Applies one rule to accounts: all that are due, or a few. One thread at a time. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "alertd/store/gate.h"
#include "alertd/store/ledger_alerts.h"

/* Unless the turn is released, the rule's brake may hold all of the alerts. */
bool review_all(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                const struct scan_turn *turn, struct tally *tally, GError **error);

/* The same for the accounts with these ids, due or not. Logs what it did. Sets `*needs_scan`
 * if the brake held them: only a scan can tell a busy day from a billing bug. */
bool review_some(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                 const GPtrArray *ids, bool *needs_scan, GError **error);

/* Queues what these pending_escalations escalate to, for the accounts that are still due. The brake
 * does not count them, as the alerts that they replace have passed it. */
bool review_escalations(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                        const GArray *pending_escalations, GError **error);

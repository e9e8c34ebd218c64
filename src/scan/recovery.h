/* Notices alerted accounts that are healthy again. Safe on any thread. */
#pragma once

#include "alertd/delivery/runtime.h"

/* Whether anything acts on a recovery: `rearm`, a `delay` or a route on account.recovered. If not,
 * only reports count them, and they need not be seen at once. */
bool recovery_is_urgent(const struct runtime *runtime, const struct rule *rule);

/* Looks at every account that has been alerted under the rule and is not among `due`. Returns the
 * fingerprints of the others whose recovery the ledger awaits; without `rearm`, of none. */
GArray *recovery_sweep(struct runtime *runtime, const struct rule *rule, struct spool *due,
                       GError **error);

/* Looks at the healthy ones among these rows. */
bool recovery_check(struct runtime *runtime, const struct rule *rule, struct spool *rows,
                    GError **error);

/* An account that another program alerted may have recovered before any scan found it due. Unless
 * the ledger learns that, last_alerted_at silences its next drop: for good, under `never`. */
bool recovery_sweep_alerted_elsewhere(struct runtime *runtime, const struct rule *rule,
                                      GError **error);

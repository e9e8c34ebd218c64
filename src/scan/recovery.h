/* Notices accounts that are no longer due, and ends their episodes. Safe on any thread. */
#pragma once

#include "alertd/delivery/runtime.h"

/* Whether anything acts on a recovery: `rearm`, a `delay` or a route on account.recovered. If not,
 * only reports count them. */
bool recovery_is_urgent(const struct runtime *runtime, const struct rule *rule);

/* Reads the rows of these accounts again, if the ledger awaits news of any. */
bool recovery_check(struct runtime *runtime, const struct rule *rule, const GPtrArray *ids,
                    GError **error);

/* The same for the accounts whose episodes are over, and whose cooldowns a recovery would still
 * change. */
bool recovery_check_watched(struct runtime *runtime, const struct rule *rule, GError **error);

/* An account that another program alerted may have recovered before any scan found it due. Unless
 * the ledger learns that, last_alerted_at silences its next drop: for good, under `never`. */
bool recovery_sweep_alerted_elsewhere(struct runtime *runtime, const struct rule *rule,
                                      GError **error);

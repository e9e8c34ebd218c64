/* Re-arms single levels of accounts that have risen, but not far enough to end their cooldown.
 * Safe on any thread. */
#pragma once

#include "alertd/core/account.h"
#include "alertd/store/ledger.h"
#include "alertd/store/roster.h"

/* The accounts were read no sooner than `read_at`, and so say nothing of a later alert. */
bool rearm_levels(struct ledger *ledger, const struct rule *rule, const struct channel *channel,
                  const GPtrArray *accounts, wall_time read_at, GError **error);
/* The same on each channel, for those of a roster's `ids` that are not due. */
bool rearm_levels_of_healthy(struct ledger *ledger, const struct rule *rule,
                             const struct roster *roster, const GPtrArray *ids, wall_time read_at,
                             GError **error);

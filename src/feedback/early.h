/* Reports that came before their send was settled wait in the ledger. Safe on any thread. */
#pragma once

#include "alertd/feedback/record.h"

/* Keeps those that may yet count. `*dropped` is how many unmatched ones found no room. */
bool early_keep(const struct feedback *feedback, const struct report *reports, size_t count,
                const enum fate *fates, unsigned *dropped, GError **error);

/* Tries all that have become due since `*tried_at`, or as many as it can before `stop`, and moves
 * that time on. It starts at 0. */
bool early_retry(const struct config *config, struct ledger *ledger, const struct latch *stop,
                 wall_time *tried_at, GError **error);

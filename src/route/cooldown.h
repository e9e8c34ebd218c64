/* A route's `cooldown`, judged by the same policy as a rule's. Safe on any thread. */
#pragma once

#include "alertd/store/ledger_events.h"

/* Sets `is_suppressed` and `version` of each delivery whose route has a cooldown. */
bool judge_cooldowns(struct ledger *ledger, struct routed_event *const *events, size_t count,
                     GError **error);

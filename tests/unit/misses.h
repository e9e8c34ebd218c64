/* The ledger's part in counting misses, for tests of the pure policy. */
#pragma once

#include "alertd/core/outcome.h"
#include "alertd/core/policy.h"

/* Addresses are compared by identity, and only OUTCOME_REFUSED calls one dead. */
__attribute__((unused)) static inline struct miss
next_miss(struct miss last, enum outcome outcome, struct past_alert alert, const char *address)
{
    if (last.address != address || last.count == 0)
        last = (struct miss){0};
    enum miss_kind kind = outcome == OUTCOME_UNKNOWN   ? MISS_UNANSWERED
                          : outcome == OUTCOME_REFUSED ? MISS_DEAD
                                                       : MISS_REFUSED;
    return (struct miss){last.count + 1, last.dead_count + (kind == MISS_DEAD),
                         kind,           alert.level,
                         address,        .at = alert.since};
}

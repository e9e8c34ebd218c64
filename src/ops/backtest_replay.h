/* What the daemon would have done about one account under one setting, had each past balance been
 * a scan and each alert been sent at once. Pure. */
#pragma once

#include "alertd/core/pace.h"
#include "alertd/core/policy.h"
#include "alertd/store/balance_history.h"

struct replay {
    const struct policy *policy;
    millis warn_before;
    const char *threshold; /* borrowed; NULL if the account is never due */
    double threshold_amount;
    double credit; /* as in struct pace_terms */

    struct pace pace;
    wall_time seen_at;
    bool is_due; /* at that time */
    struct standing standing;
};

struct replay replay_begin(const struct policy *policy, millis warn_before, const char *threshold);
/* Returns whether this scan alerts. */
bool replay_scan(struct replay *replay, const struct past_balance *row);

#include "backtest_replay.h"

#include "alertd/core/amount.h"

#include <math.h>

struct replay replay_begin(const struct policy *policy, millis warn_before, const char *threshold)
{
    if (!figures_are_numbers((struct figures){.balance = threshold, .threshold = threshold}))
        return (struct replay){.policy = policy,
                               .credit = policy->kind == RULE_QUOTA ? INFINITY : 0};
    double amount = g_ascii_strtod(threshold, NULL);
    return (struct replay){policy, warn_before, threshold, amount,
                           .credit = policy->kind == RULE_QUOTA ? amount : 0};
}

/* The exact comparison is slow, and needed only where rounding has made the two equal. */
static bool meets_threshold(const struct replay *replay, const struct past_balance *row)
{
    int order = (row->amount > replay->threshold_amount) - (row->amount < replay->threshold_amount);
    if (order == 0)
        order = amount_compare(row->balance, replay->threshold);
    return replay->policy->when == WHEN_BELOW ? order <= 0 : order >= 0;
}

static enum pace_verdict observe(struct replay *replay, const struct past_balance *row)
{
    if (!replay->warn_before)
        return PACE_UNKNOWN;
    struct pace_terms terms = {replay->warn_before, replay->credit, row->resets_at};
    pace_observe(&replay->pace, terms, row->amount, replay->seen_at, row->at);
    replay->seen_at = row->at;
    return pace_outlook(&replay->pace, terms, row->at).verdict;
}

bool replay_scan(struct replay *replay, const struct past_balance *row)
{
    if (!replay->threshold)
        return false;
    const struct policy *policy = replay->policy;
    struct past_alert *told = &replay->standing.told;
    struct figures figures = {row->balance, replay->threshold, row->resets_at};
    enum pace_verdict verdict = observe(replay, row);
    replay->is_due = verdict == PACE_SHORT ||
                     (policy->kind == RULE_QUOTA ? *policy_level(policy, figures) != '\0'
                                                 : meets_threshold(replay, row));
    const char *rearmed_to = policy->rearm.amount ? policy_rearms_to(policy, *told, figures) : NULL;
    if (rearmed_to)
        told->rearmed_to = rearmed_to;
    if (!replay->is_due) {
        if (verdict != PACE_UNSETTLED)
            replay->standing.times_told = 0;
        if (verdict != PACE_UNSETTLED && told->level && !told->is_rearmed)
            told->is_rearmed = policy_rearms(policy, figures);
        return false;
    }

    if (policy->most_alerts && g_strcmp0(told->level, policy_level(policy, figures)) != 0)
        replay->standing.times_told = 0;
    struct candidate candidate = {figures, .last_alerted_at = -FOREVER};
    if (policy_judge(policy, &candidate, &replay->standing, row->at).verdict != VERDICT_SEND)
        return false;
    replay->standing.times_told++;
    *told = (struct past_alert){policy_level(policy, figures), .since = row->at,
                                .figures.period = row->resets_at};
    return true;
}

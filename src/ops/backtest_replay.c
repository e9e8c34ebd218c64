#include "backtest_replay.h"

#include "alertd/core/amount.h"

struct replay replay_begin(const struct policy *policy, millis warn_before, const char *threshold)
{
    if (!figures_are_numbers((struct figures){threshold, threshold}))
        return (struct replay){.policy = policy};
    return (struct replay){policy, warn_before, threshold,
                           .threshold_amount = g_ascii_strtod(threshold, NULL)};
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
    struct pace_terms terms = {replay->warn_before, .resets_at = row->resets_at};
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
    struct figures figures = {row->balance, replay->threshold};
    enum pace_verdict verdict = observe(replay, row);
    replay->is_due = verdict == PACE_SHORT || meets_threshold(replay, row);
    if (!replay->is_due) {
        if (verdict != PACE_UNSETTLED && told->level && !told->is_rearmed)
            told->is_rearmed = policy_rearms(policy, figures);
        return false;
    }

    struct candidate candidate = {figures, .last_alerted_at = -FOREVER};
    if (policy_judge(policy, &candidate, &replay->standing, row->at).verdict != VERDICT_SEND)
        return false;
    *told = (struct past_alert){policy_level(policy, figures), .since = row->at};
    return true;
}

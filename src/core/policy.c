#include "alertd/core/policy.h"

#include "alertd/core/amount.h"

#include <glib.h>
#include <string.h>

/* 1 for Infinity, -1 for -Infinity, and else 0. */
static int infinity_of(const char *number)
{
    return (g_strcmp0(number, "Infinity") == 0) - (g_strcmp0(number, "-Infinity") == 0);
}

bool figures_are_numbers(struct figures figures)
{
    return (amount_is_valid(figures.balance) || infinity_of(figures.balance)) &&
           (amount_is_valid(figures.threshold) || infinity_of(figures.threshold));
}

static int compare(const char *left, const char *right)
{
    if (infinity_of(left) || infinity_of(right))
        return infinity_of(left) - infinity_of(right);
    return amount_compare(left, right);
}

/* Positive if `left` is further into trouble than `right`. */
static int compare_depth(const struct policy *policy, const char *left, const char *right)
{
    return policy->when == WHEN_BELOW ? compare(right, left) : compare(left, right);
}

static char *measure_of(struct measure measure, const char *threshold)
{
    if (!measure.is_percent)
        return g_strdup(measure.amount);
    if (!infinity_of(threshold))
        return amount_share(threshold, measure.amount);
    int sign = infinity_of(threshold) * CLAMP(amount_compare(measure.amount, "0"), -1, 1);
    return g_strdup((const char *[]){"-Infinity", "0", "Infinity"}[sign + 1]);
}

static bool lies_deeper(const struct policy *policy, const struct level *level,
                        const struct level *other, const char *threshold)
{
    g_autofree char *at = measure_of(level->at, threshold);
    g_autofree char *other_at = measure_of(other->at, threshold);
    return compare_depth(policy, at, other_at) > 0;
}

static const struct level *deepest_reached(const struct policy *policy, struct figures figures)
{
    const struct level *deepest = NULL;
    for (size_t i = 0; i < policy->level_count; i++) {
        const struct level *level = &policy->levels[i];
        g_autofree char *at = measure_of(level->at, figures.threshold);
        if (compare_depth(policy, figures.balance, at) >= 0 &&
            (!deepest || lies_deeper(policy, level, deepest, figures.threshold)))
            deepest = level;
    }
    return deepest;
}

const char *policy_level(const struct policy *policy, struct figures figures)
{
    const struct level *level = deepest_reached(policy, figures);
    return level ? level->name : "";
}

bool policy_is_deeper(const struct policy *policy, struct figures figures, const char *earlier)
{
    const struct level *reached = deepest_reached(policy, figures);
    if (!reached || !*earlier)
        return reached != NULL;
    for (size_t i = 0; i < policy->level_count; i++)
        if (g_ascii_strcasecmp(policy->levels[i].name, earlier) == 0)
            return lies_deeper(policy, reached, &policy->levels[i], figures.threshold);
    return false;
}

bool policy_rearms(const struct policy *policy, struct figures figures)
{
    if (!policy->rearm.amount)
        return false;
    if (infinity_of(figures.threshold))
        return true;
    const char *size = figures.threshold + (*figures.threshold == '-');
    g_autofree char *margin = measure_of(policy->rearm, size);
    g_autofree char *mark = policy->when == WHEN_BELOW ? amount_add(figures.threshold, margin)
                                                       : amount_subtract(figures.threshold, margin);
    return compare_depth(policy, figures.balance, mark) <= 0;
}

wall_time policy_cooldown_end(const struct policy *policy, struct past_alert alert)
{

    if (alert.is_rearmed && policy->rearm.amount)
        return alert.since + MIN(policy->cooldown, policy->rearm_after);
    return alert.since + policy->cooldown;
}

/* What keeps an account from being alerted until some time, unless it has sunk below `level`. */
struct bar {
    enum verdict verdict;
    const char *level;
    wall_time until; /* 0 for no bar */
    bool is_firm;    /* not even then */
};

static struct bar bar_of(const struct policy *policy, struct past_alert alert, enum verdict verdict)
{
    return (struct bar){verdict, alert.level,
                        .until = alert.level ? policy_cooldown_end(policy, alert) : 0};
}

static struct bar bar_of_miss(const struct policy *policy, const struct candidate *candidate,
                              const struct standing *standing)
{
    struct miss miss = standing->miss;
    if (miss.count == 0)
        return (struct bar){0};
    struct past_alert alert = {miss.level, miss.at, standing->told.is_rearmed};
    enum verdict verdict = miss.kind == MISS_UNANSWERED ? VERDICT_UNANSWERED : VERDICT_REFUSED;
    if (miss.kind == MISS_UNANSWERED && candidate->is_at_most_once)
        return bar_of(policy, alert, verdict);
    /* A miss speaks only of the address that was tried. */
    if (g_strcmp0(miss.address, candidate->address) != 0)
        return (struct bar){0};
    millis pause = pause_after(miss, policy->cooldown);
    if (alert.is_rearmed && policy->rearm.amount && pause_gives_way(miss))
        pause = MIN(pause, policy->rearm_after);
    return (struct bar){verdict, miss.level, miss.at + pause, !pause_gives_way(miss)};
}

/* What was sent by other means counts as the alert for a balance that just meets the threshold. */
static struct past_alert alert_elsewhere(const struct policy *policy,
                                         const struct candidate *candidate,
                                         const struct standing *standing)
{
    if (candidate->last_alerted_at <= standing->last_told_at)
        return (struct past_alert){0};
    const char *threshold = candidate->figures.threshold;
    return (struct past_alert){
        .level = policy_level(policy, (struct figures){threshold, threshold}),
        .since = candidate->last_alerted_at,
    };
}

struct judgement policy_judge(const struct policy *policy, const struct candidate *candidate,
                              const struct standing *standing, wall_time now)
{
    if (standing->is_muted)
        return (struct judgement){.verdict = VERDICT_MUTED};
    if (standing->pending)
        return (struct judgement){.verdict = VERDICT_WAITING};

    const struct bar bars[] = {
        bar_of_miss(policy, candidate, standing),
        bar_of(policy, standing->told, VERDICT_COOLDOWN),
        bar_of(policy, alert_elsewhere(policy, candidate, standing), VERDICT_ALERTED_ELSEWHERE),
    };
    const char *overridden = NULL;
    for (const struct bar *bar = bars; bar < bars + G_N_ELEMENTS(bars); bar++) {
        if (!bar->level || now >= bar->until)
            continue;
        if (bar->is_firm || !policy_is_deeper(policy, candidate->figures, bar->level))
            return (struct judgement){.verdict = bar->verdict, .until = bar->until};
        if (!overridden)
            overridden = bar->level;
    }
    return (struct judgement){.verdict = VERDICT_SEND, .overrides_level = overridden};
}

bool policy_brake_holds(unsigned brake, int64_t accounts)
{
    return brake > 0 && accounts > brake;
}

bool policy_escalates(enum verdict verdict, bool has_failure)
{
    switch (verdict) {
    case VERDICT_NO_ADDRESS:
    case VERDICT_BAD_ADDRESS:
    case VERDICT_REFUSED:
    case VERDICT_UNANSWERED:
        return true;
    case VERDICT_SEND:
    case VERDICT_WAITING:
    case VERDICT_COOLDOWN: /* a bounce may come so late that a reminder has gone since */
        return has_failure;
    default:
        return false;
    }
}

static const struct {
    const char *name, *reason;
} verdicts[] = {
    [VERDICT_SEND] = {"send", "is owed an alert"},
    [VERDICT_WAITING] = {"waiting", "an alert is on its way"},
    [VERDICT_COOLDOWN] = {"cooldown", "already alerted inside the cooldown"},
    [VERDICT_REFUSED] = {"refused", "this address was refused, or the last alert to it was lost"},
    [VERDICT_UNANSWERED] = {"unanswered", "the provider never said whether it took the last alert"},
    [VERDICT_ALERTED_ELSEWHERE] = {"alerted_elsewhere", "last_alerted_at is inside the cooldown"},
    [VERDICT_FOREIGN_KEY] = {"foreign_key", "another program has set the cooldown key"},
    [VERDICT_MUTED] = {"muted", "muted on this channel"},
    [VERDICT_SWITCHED_OFF] = {"switched_off", "switched off by the user"},
    [VERDICT_NO_ADDRESS] = {"no_address", "no address"},
    [VERDICT_BAD_ADDRESS] = {"bad_address", "the address cannot be read"},
    [VERDICT_BAD_ROW] = {"bad_row", "the row cannot be used"},
    [VERDICT_STANDBY] = {"standby", "used only if another channel cannot reach the account"},
    [VERDICT_NOT_DUE] = {"not_due", "not due"},
};

bool verdict_is_skip(enum verdict verdict)
{
    return verdict >= VERDICT_MUTED && verdict <= VERDICT_BAD_ROW;
}

const char *verdict_name(enum verdict verdict)
{
    return verdicts[verdict].name;
}

const char *verdict_reason(enum verdict verdict)
{
    return verdicts[verdict].reason;
}

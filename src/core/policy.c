#include "alertd/core/policy.h"

#include "alertd/core/amount.h"

#include <glib.h>
#include <inttypes.h>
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

const struct level *policy_find_level(const struct policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->level_count; i++)
        if (g_ascii_strcasecmp(policy->levels[i].name, name) == 0)
            return &policy->levels[i];
    return NULL;
}

bool policy_is_deeper(const struct policy *policy, struct figures figures, const char *earlier)
{
    const struct level *reached = deepest_reached(policy, figures);
    if (!reached || !*earlier)
        return reached != NULL;
    const struct level *other = policy_find_level(policy, earlier);
    return other && lies_deeper(policy, reached, other, figures.threshold);
}

bool policy_has_run_out(const struct policy *policy, struct figures figures)
{
    if (policy->kind == RULE_QUOTA)
        return figures_are_numbers(figures) && compare(figures.balance, figures.threshold) >= 0;
    figures.threshold = "0";
    return policy->when == WHEN_BELOW && figures_are_numbers(figures) &&
           compare(figures.balance, "0") <= 0;
}

/* Whether the balance is back past `mark` by the `rearm` margin. The threshold is finite. */
static bool is_back_past(const struct policy *policy, struct figures figures, struct measure mark)
{
    const char *size = figures.threshold + (*figures.threshold == '-');
    g_autofree char *margin = measure_of(policy->rearm, size);
    g_autofree char *at = measure_of(mark, figures.threshold);
    g_autofree char *safe =
        policy->when == WHEN_BELOW ? amount_add(at, margin) : amount_subtract(at, margin);
    return compare_depth(policy, figures.balance, safe) <= 0 && compare(figures.balance, at) != 0;
}

/* Where an account begins to be due. */
static struct measure first_mark(const struct policy *policy)
{
    return policy->kind == RULE_BALANCE ? (struct measure){"100", true} : policy->levels[0].at;
}

bool policy_rearms(const struct policy *policy, struct figures figures)
{
    return policy->rearm.amount &&
           (infinity_of(figures.threshold) || is_back_past(policy, figures, first_mark(policy)));
}

/* Of `name` and the milder levels, the deepest that the balance is not back past. */
static const char *level_left(const struct policy *policy, const char *name, struct figures figures)
{
    const struct level *told = policy_find_level(policy, name), *left = NULL;
    if (!told || !policy->rearm.amount || !figures_are_numbers(figures) ||
        infinity_of(figures.threshold) || !is_back_past(policy, figures, told->at))
        return name;
    for (size_t i = 0; i < policy->level_count; i++) {
        const struct level *level = &policy->levels[i];
        if (!is_back_past(policy, figures, level->at) &&
            (!left || lies_deeper(policy, level, left, figures.threshold)))
            left = level;
    }
    return left ? left->name : "";
}

/* The alert's level under today's `levels`, whose names change with their values. */
static const char *level_told(const struct policy *policy, struct past_alert alert)
{
    bool is_gone =
        policy->kind != RULE_BALANCE && *alert.level && !policy_find_level(policy, alert.level);
    if (!is_gone)
        return alert.level;
    return figures_are_numbers(alert.figures) ? policy_level(policy, alert.figures) : "";
}

/* The deepest of the alert's levels that has not been re-armed. */
static const char *level_standing(const struct policy *policy, struct past_alert alert,
                                  struct figures figures)
{
    const char *level = level_told(policy, alert);
    if (alert.rearmed_to && policy->rearm.amount) {
        const struct level *told = policy_find_level(policy, level);
        const struct level *left = policy_find_level(policy, alert.rearmed_to);
        if (told && (!left || lies_deeper(policy, told, left, figures.threshold)))
            level = left ? left->name : "";
    }
    /* No scan need see the moment at which a quota is raised. */
    struct figures under_new_quota = {.balance = alert.figures.balance,
                                      .threshold = figures.threshold};
    return policy->kind == RULE_QUOTA ? level_left(policy, level, under_new_quota) : level;
}

const char *policy_rearms_to(const struct policy *policy, struct past_alert alert,
                             struct figures figures)
{
    if (!alert.level || !figures_are_numbers(figures))
        return NULL;
    /* What a raised quota re-arms is recorded too, as the quota may be lowered again. */
    alert.level = level_told(policy, alert);
    alert.figures.balance = NULL;
    const char *standing = level_standing(policy, alert, figures);
    const char *left = level_left(policy, standing, figures);
    return strcmp(left, standing) == 0 ? NULL : left;
}

/* Whether the quota has been reset since the alert, or the expiry renewed. */
static bool is_new_period(const struct policy *policy, wall_time told, wall_time period,
                          wall_time now)
{
    if (policy->kind != RULE_EXPIRY)
        return policy->kind == RULE_QUOTA && told && told <= now && period > told;
    millis shortest = 0;
    for (size_t i = policy->level_count; shortest == 0 && i-- > 0;)
        shortest = g_ascii_strtoll(policy->levels[i].at.amount, NULL, 10) * SECOND;
    return period - told > shortest;
}

struct stamp policy_stamp(const struct policy *policy, const char *level, struct figures figures)
{
    struct stamp stamp;
    if (policy->kind == RULE_BALANCE)
        g_strlcpy(stamp.text, level, sizeof stamp.text);
    else
        g_snprintf(stamp.text, sizeof stamp.text, "%s/%" PRId64 "/%x", level, figures.period,
                   g_str_hash(figures.threshold ? figures.threshold : ""));
    return stamp;
}

bool policy_stamp_holds(const struct policy *policy, const char *stamp, struct figures figures)
{
    if (policy->kind == RULE_BALANCE && !policy->rearm.amount)
        return !policy_is_deeper(policy, figures, stamp);
    return strcmp(stamp, policy_stamp(policy, policy_level(policy, figures), figures).text) == 0;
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

static struct bar bar_of(const struct policy *policy, struct past_alert alert, enum verdict verdict,
                         struct figures figures, wall_time now)
{
    if (!alert.level || is_new_period(policy, alert.figures.period, figures.period, now))
        return (struct bar){0};
    struct bar bar = {verdict, level_standing(policy, alert, figures),
                      .until = policy_cooldown_end(policy, alert)};
    /* A level that is re-armed waits for rearm_after, as the whole alert would. */
    wall_time rearmed_at = MIN(bar.until, alert.since + policy->rearm_after);
    if (now < rearmed_at && policy_is_deeper(policy, figures, bar.level))
        return (struct bar){verdict, level_told(policy, alert), .until = rearmed_at};
    return bar;
}

static struct bar bar_of_miss(const struct policy *policy, const struct candidate *candidate,
                              const struct standing *standing, wall_time now)
{
    struct miss miss = standing->miss;
    if (miss.count == 0)
        return (struct bar){0};
    struct past_alert alert = {miss.level, miss.at, standing->told.is_rearmed,
                               .figures = standing->missed_figures};
    enum verdict verdict = miss.kind == MISS_UNANSWERED ? VERDICT_UNANSWERED : VERDICT_REFUSED;
    if (miss.kind == MISS_UNANSWERED && candidate->is_at_most_once)
        return bar_of(policy, alert, verdict, candidate->figures, now);
    /* A miss speaks only of the address that was tried. */
    if (g_strcmp0(miss.address, candidate->address) != 0)
        return (struct bar){0};
    millis pause = pause_after(miss, policy->cooldown);
    if (alert.is_rearmed && policy->rearm.amount && pause_gives_way(miss))
        pause = MIN(pause, policy->rearm_after);
    return (struct bar){verdict, miss.level, miss.at + pause, !pause_gives_way(miss)};
}

/* The earliest that an alert about this period can have been sent. */
static wall_time period_start(const struct policy *policy, struct figures figures, wall_time now)
{
    if (policy->kind == RULE_EXPIRY)
        return figures.period - g_ascii_strtoll(figures.threshold, NULL, 10) * SECOND - DAY;
    /* No row says when its quota was last reset. */
    return policy->kind == RULE_QUOTA && figures.period ? now - 2 * DAY : 0;
}

/* What was sent by other means counts as the alert for an account that has just become due. */
static struct past_alert alert_elsewhere(const struct policy *policy,
                                         const struct candidate *candidate,
                                         const struct standing *standing, wall_time now)
{
    struct figures figures = candidate->figures;
    if (candidate->last_alerted_at <=
        MAX(standing->last_told_at, period_start(policy, figures, now)))
        return (struct past_alert){0};
    g_autofree char *mark = measure_of(first_mark(policy), figures.threshold);
    figures.balance = mark;
    return (struct past_alert){.level = policy_level(policy, figures),
                               .since = candidate->last_alerted_at,
                               .figures.period = figures.period};
}

struct judgement policy_judge(const struct policy *policy, const struct candidate *candidate,
                              const struct standing *standing, wall_time now)
{
    if (standing->is_muted)
        return (struct judgement){.verdict = VERDICT_MUTED};
    if (standing->pending)
        return (struct judgement){.verdict = VERDICT_WAITING};
    /* The caller may have yet to notice that the clock was set. */
    if (standing->read_at)
        now = standing->read_at;

    struct bar told = bar_of(policy, standing->told, VERDICT_COOLDOWN, candidate->figures, now);
    const struct bar bars[] = {
        bar_of_miss(policy, candidate, standing, now),
        told,
        bar_of(policy, alert_elsewhere(policy, candidate, standing, now), VERDICT_ALERTED_ELSEWHERE,
               candidate->figures, now),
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
    /* What follows a reset, a new period or a fall to a deeper level is no reminder. */
    if (policy->most_alerts && standing->times_told >= policy->most_alerts && told.level &&
        !policy_is_deeper(policy, candidate->figures, told.level))
        return (struct judgement){.verdict = VERDICT_REMINDED};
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
    case VERDICT_REMINDED:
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
    [VERDICT_REMINDED] = {"reminded", "already alerted as often as the rule allows in one episode"},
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

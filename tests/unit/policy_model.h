/* The manual's policy, written to be obvious: it keeps every alert in a list, counts in integers
 * and calls nothing of alertd's. */
#pragma once

#include "policy_world.h"

#define STEPS 400
#define THRESHOLD (-1) /* in place of a level */

struct model {
    struct memory {
        wall_time at;
        int level;
        bool has_risen;
        int risen_to;          /* the deepest level that it has not been back past since */
        const char *missed_at; /* the address; NULL if it arrived */
        bool is_dead, is_unanswered, has_recovered, was_reset, keeps_earlier;
    } alerts[STEPS];
    int count;
    bool is_muted;

    bool is_waiting, has_missed;
    const struct memory *overrides;
    int overrides_level;
    unsigned attempts, unknowns, refusals;
    millis retrying;
};

/* In hundredths of a cent, and the larger the worse. */
static inline int badness(const struct world *world, int hundredths)
{
    return world->when == WHEN_BELOW ? -hundredths : hundredths;
}

static inline int depth(const struct world *world, int level)
{
    struct share_or_cents at = world->levels[level];
    return badness(world, at.value * (at.is_percent ? world->threshold : 100));
}

static inline int level_at(const struct world *world, int balance)
{
    int deepest = THRESHOLD;
    for (int i = 0; i < LEVELS; i++)
        if (world->levels[i].value != UNSET && badness(world, balance * 100) >= depth(world, i) &&
            (deepest == THRESHOLD || depth(world, i) > depth(world, deepest)))
            deepest = i;
    return deepest;
}

static inline bool is_known(const struct world *world, int level)
{
    return level != THRESHOLD && world->levels[level].value != UNSET;
}

static inline bool is_deeper(const struct world *world, int earlier)
{
    int level = level_at(world, world->balance);
    if (level == THRESHOLD || earlier == THRESHOLD)
        return level != THRESHOLD;
    return is_known(world, earlier) && depth(world, level) > depth(world, earlier);
}

static inline int margin_of(const struct world *world)
{
    int size = world->threshold < 0 ? -world->threshold : world->threshold;
    return world->rearm.value * (world->rearm.is_percent ? size : 100);
}

static inline bool is_back_past(const struct world *world, int level)
{
    int distance = depth(world, level) - badness(world, world->balance * 100);
    return distance > 0 && distance >= margin_of(world);
}

/* The deepest level of an alert that has not been re-armed. */
static inline int level_left(const struct world *world, const struct memory *alert)
{
    if (!alert->has_risen || world->rearm.value == UNSET || !is_known(world, alert->level))
        return alert->level;
    if (!is_known(world, alert->risen_to))
        return THRESHOLD;
    return depth(world, alert->risen_to) < depth(world, alert->level) ? alert->risen_to
                                                                      : alert->level;
}

static inline void model_rise(struct memory *alert, const struct world *world)
{
    int left = level_left(world, alert);
    if (alert->missed_at || !is_known(world, left) || !is_back_past(world, left))
        return;
    alert->has_risen = true;
    alert->risen_to = THRESHOLD;
    for (int i = 0; i < LEVELS; i++)
        if (is_known(world, i) && !is_back_past(world, i) &&
            (alert->risen_to == THRESHOLD || depth(world, i) > depth(world, alert->risen_to)))
            alert->risen_to = i;
}

static inline bool is_rearmed(const struct world *world, const struct memory *alert)
{
    return world->rearm.value != UNSET && alert->has_recovered &&
           world->now - alert->at >= world->rearm_after;
}

static inline bool is_cooling(const struct world *world, const struct memory *alert)
{
    return world->now - alert->at < world->cooldown && !is_rearmed(world, alert) &&
           !alert->was_reset;
}

/* How many of the last alerts in a row missed this address, and how many of those called it dead.
 */
static inline int misses_at(const struct model *model, const char *address, int *dead)
{
    int misses = *dead = 0;
    for (int i = model->count - 1;
         i >= 0 && model->alerts[i].missed_at == address && !model->alerts[i].was_reset; i--) {
        misses++;
        *dead += model->alerts[i].is_dead;
    }
    return misses;
}

/* Whether the last alert, which was a miss, still keeps the next one back. */
static inline bool is_pausing(const struct model *model, const struct world *world, bool *is_firm)
{
    const struct memory *last = &model->alerts[model->count - 1];
    if (last->is_unanswered && world->retry.on_unknown == ON_UNKNOWN_SKIP)
        return is_cooling(world, last);
    int dead;
    int misses = misses_at(model, world->address, &dead);
    millis cooldown = world->cooldown == FOREVER ? 48 * HOUR : world->cooldown;
    millis pause = last->is_dead ? cooldown : cooldown / 64;
    for (int i = 1; i < misses; i++)
        pause = MIN(4 * pause, 30 * DAY);
    *is_firm = dead >= 2;
    return misses > 0 && world->now - last->at < pause && (*is_firm || !is_rearmed(world, last));
}

static inline void model_recover(struct model *model, const struct world *world)
{
    if (world->rearm.value == UNSET || world->balance == UNSET)
        return;
    for (int i = 0; i < model->count; i++)
        if (badness(world, (world->threshold - world->balance) * 100) >= margin_of(world))
            model->alerts[i].has_recovered = true;
}

/* Whether the scan queues an alert. */
static inline bool model_scan(struct model *model, const struct world *world)
{
    for (int i = 0; world->rearm.value != UNSET && world->balance != UNSET && i < model->count; i++)
        model_rise(&model->alerts[i], world);
    if (model->is_waiting)
        return false;
    if (!is_due(world))
        model_recover(model, world);
    if (!is_due(world) || model->is_muted)
        return false;

    /* Two alerts count: the last that arrived, and a miss since. An alert that cut into no other
     * has shown that all before it were over. */
    model->overrides = NULL;
    for (int i = model->count - 1; i >= 0; i--) {
        const struct memory *alert = &model->alerts[i];
        bool is_firm = false;
        bool holds = alert->missed_at ? i == model->count - 1 && is_pausing(model, world, &is_firm)
                                      : is_cooling(world, alert);
        int level = world->now - alert->at < world->rearm_after &&
                            is_deeper(world, level_left(world, alert))
                        ? alert->level
                        : level_left(world, alert);
        if (holds && (is_firm || !is_deeper(world, level)))
            return false;
        if (holds && !model->overrides) {
            model->overrides = alert;
            model->overrides_level = level;
        }
        if (!alert->missed_at || !alert->keeps_earlier)
            break;
    }
    int dead;
    model->has_missed = misses_at(model, world->address, &dead) > 0;
    model->attempts = model->unknowns = model->refusals = 0;
    model->retrying = 0;
    return model->is_waiting = true;
}

static inline void model_reset(struct model *model)
{
    for (int i = 0; i < model->count; i++)
        model->alerts[i].was_reset = true;
}

static inline struct turn model_end(struct model *model, const struct world *world,
                                    enum status status)
{
    model->is_waiting = false;
    if (status == STATUS_CANCELLED || status == STATUS_EXPIRED)
        return (struct turn){.status = status, .is_final = true};
    int level = level_at(world, world->balance);
    bool keeps_earlier = model->overrides && !model->alerts[model->count - 1].has_recovered;
    model->alerts[model->count++] = (struct memory){
        world->now,
        level,
        .missed_at = status != STATUS_SENT ? world->address : NULL,
        .is_dead = world->provider.outcome == OUTCOME_REFUSED,
        .is_unanswered = status == STATUS_UNKNOWN,
        .keeps_earlier = keeps_earlier,
    };
    return (struct turn){status, true, .level = level == THRESHOLD ? "" : level_names[level]};
}

static inline struct turn model_retry(struct model *model, const struct world *world)
{
    struct retry_policy retry = world->retry;
    struct attempt attempt = world->provider;
    bool is_own_problem = attempt.outcome == OUTCOME_TEMPORARY ||
                          (attempt.outcome != OUTCOME_CHANNEL_FAULT && attempt.has_witness);
    if (attempt.channel_is_down && !is_own_problem)
        return (struct turn){.status = STATUS_RETRY};
    bool is_refusal = attempt.outcome == OUTCOME_UNCLEAR_REFUSAL;
    unsigned tries = is_refusal ? ++model->refusals : model->attempts;
    if (is_refusal && (tries > retry.retries + !is_own_problem || model->has_missed))
        return model_end(model, world, STATUS_FAILED);

    model->retrying += attempt.took;
    if (model->retrying >= retry.give_up_after)
        return model_end(model, world, STATUS_EXPIRED);

    millis wait = retry.retry_delay;
    for (unsigned i = 1; i < tries && wait < retry.retry_every; i++)
        wait *= 2;
    if (tries > retry.retries || wait > retry.retry_every)
        wait = retry.retry_every;

    if (wait < attempt.retry_after)
        wait = attempt.retry_after;
    model->retrying += wait;
    return (struct turn){STATUS_RETRY, .wait = wait};
}

static inline struct turn model_attempt(struct model *model, const struct world *world)
{
    if (model->is_muted || !is_due(world) ||
        (model->overrides && !is_deeper(world, model->overrides_level)))
        return model_end(model, world, STATUS_CANCELLED);
    model->attempts++;
    switch (world->provider.outcome) {
    case OUTCOME_ACCEPTED:
        return model_end(model, world, STATUS_SENT);
    case OUTCOME_UNSUBSCRIBED:
        model->is_muted = true;
        return model_end(model, world, STATUS_FAILED);
    case OUTCOME_REFUSED:
        return model_end(model, world, STATUS_FAILED);
    case OUTCOME_UNKNOWN:
        if (++model->unknowns > 1 || model->has_missed ||
            world->retry.on_unknown == ON_UNKNOWN_SKIP)
            return model_end(model, world, STATUS_UNKNOWN);
        return (struct turn){STATUS_UNKNOWN, .wait = world->retry.retry_delay};
    default:
        return model_retry(model, world);
    }
}

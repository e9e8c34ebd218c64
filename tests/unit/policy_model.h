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
        const char *refused_by; /* NULL if it may have arrived */
        bool has_recovered, was_reset;
    } alerts[STEPS];
    int count;
    bool is_muted;

    bool is_waiting;
    const struct memory *cuts_into;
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

static inline bool is_deeper(const struct world *world, const struct memory *alert)
{
    int level = level_at(world, world->balance);
    if (level == THRESHOLD || alert->level == THRESHOLD)
        return level != THRESHOLD;
    return world->levels[alert->level].value != UNSET &&
           depth(world, level) > depth(world, alert->level);
}

static inline bool is_cooling(const struct world *world, const struct memory *alert)
{
    millis age = world->now - alert->at;
    bool is_rearmed =
        world->rearm.value != UNSET && alert->has_recovered && age >= world->rearm_after;
    return age < world->cooldown && !is_rearmed && !alert->was_reset;
}

static inline void model_recover(struct model *model, const struct world *world)
{
    if (world->rearm.value == UNSET || world->balance == UNSET)
        return;
    int size = world->threshold < 0 ? -world->threshold : world->threshold;
    int margin = world->rearm.value * (world->rearm.is_percent ? size : 100);
    for (int i = 0; i < model->count; i++)
        if (badness(world, (world->threshold - world->balance) * 100) >= margin)
            model->alerts[i].has_recovered = true;
}

/* Whether the scan queues an alert. */
static inline bool model_scan(struct model *model, const struct world *world)
{
    if (model->is_waiting)
        return false;
    if (!is_due(world))
        model_recover(model, world);
    if (!is_due(world) || model->is_muted)
        return false;

    /* Two alerts count: the last that may have arrived, and a refusal of this address since. */
    model->cuts_into = NULL;
    for (int i = model->count - 1; i >= 0; i--) {
        const struct memory *alert = &model->alerts[i];
        bool counts =
            !alert->refused_by || (i == model->count - 1 && alert->refused_by == world->address);
        if (counts && is_cooling(world, alert) && !is_deeper(world, alert))
            return false;
        if (counts && is_cooling(world, alert) && !model->cuts_into)
            model->cuts_into = alert;
        if (!alert->refused_by)
            break;
    }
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
    model->alerts[model->count++] = (struct memory){
        world->now, level, .refused_by = status == STATUS_FAILED ? world->address : NULL};
    return (struct turn){status, true, .level = level == THRESHOLD ? "" : level_names[level]};
}

static inline struct turn model_retry(struct model *model, const struct world *world)
{
    struct retry_policy retry = world->retry;
    struct attempt attempt = world->provider;
    bool is_own_problem =
        attempt.outcome == OUTCOME_TEMPORARY ||
        (attempt.outcome != OUTCOME_CHANNEL_FAULT && attempt.evidence != EVIDENCE_NONE);
    if (attempt.channel_is_down && !is_own_problem)
        return (struct turn){.status = STATUS_RETRY};
    bool is_refusal = attempt.outcome == OUTCOME_UNCLEAR_REFUSAL;
    unsigned tries = is_refusal ? ++model->refusals : model->attempts;
    bool is_refused = is_refusal && tries > retry.retries;
    if (is_refused && attempt.evidence == EVIDENCE_FRESH && !attempt.channel_is_down)
        return model_end(model, world, STATUS_FAILED);
    millis so_far = model->retrying;
    model->retrying += attempt.took;
    if (model->retrying >= retry.give_up_after)
        return model_end(model, world, STATUS_EXPIRED);

    millis wait = retry.retry_delay;
    for (unsigned i = 1; i < tries && wait < retry.retry_every; i++)
        wait *= 2;
    if (tries > retry.retries || wait > retry.retry_every)
        wait = retry.retry_every;
    if (is_refused)
        wait = MAX(wait, so_far <= retry.give_up_after / 2 ? so_far : retry.give_up_after - so_far);
    if (wait < attempt.retry_after)
        wait = attempt.retry_after;
    model->retrying += wait;
    return (struct turn){STATUS_RETRY, .wait = wait};
}

static inline struct turn model_attempt(struct model *model, const struct world *world)
{
    if (model->is_muted || !is_due(world) ||
        (model->cuts_into && !is_deeper(world, model->cuts_into)))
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
        if (++model->unknowns > 1 || world->retry.on_unknown == ON_UNKNOWN_SKIP)
            return model_end(model, world, STATUS_UNKNOWN);
        return (struct turn){STATUS_UNKNOWN, .wait = world->retry.retry_delay};
    default:
        return model_retry(model, world);
    }
}

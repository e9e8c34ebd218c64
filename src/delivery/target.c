#include "target.h"

#include "alertd/core/address.h"

void targets_clear(struct targets *targets)
{
    FOR_EACH_TARGET (target, targets)
        g_free(target->address);
    g_clear_pointer(&targets->at, g_free);
    targets->count = 0;
}

static struct target *add(struct targets *targets, const char *address, struct track_record record)
{
    targets->at = g_renew(struct target, targets->at, targets->count + 1);
    targets->at[targets->count] = (struct target){g_strdup(address), .record = record};
    return &targets->at[targets->count++];
}

void targets_restore(struct targets *targets, const struct recipient_state *state)
{
    add(targets, state->address, state->record)->step =
        (struct next_step){.status = state->status, .is_final = state->is_final};
}

static bool has_address(const struct targets *targets, const char *address)
{
    FOR_EACH_TARGET (target, targets)
        if (g_ascii_strcasecmp(target->address, address) == 0)
            return true;
    return false;
}

static bool is_listed(char *const *addresses, const char *address)
{
    while (*addresses && g_ascii_strcasecmp(*addresses, address) != 0)
        addresses++;
    return *addresses != NULL;
}

void targets_update(struct targets *targets, const char *list, struct track_record record)
{
    bool is_first = targets->count == 0;
    if (!list) {
        if (is_first)
            add(targets, NULL, record);
        return;
    }
    g_auto(GStrv) addresses = g_strsplit(list, ADDRESS_SEPARATOR, -1);
    FOR_EACH_TARGET (target, targets)
        if (!target->step.is_final && !is_listed(addresses, target->address))
            target_drop(target, "the account no longer has this address");
    for (char **address = addresses; *address; address++)
        if (is_first || !has_address(targets, *address))
            add(targets, *address, is_first ? record : (struct track_record){0});
}

void target_drop(struct target *target, const char *reason)
{
    target->was_dropped = true;
    target->step = (struct next_step){.status = STATUS_CANCELLED, .is_final = true};
    result_set(&target->result, OUTCOME_REFUSED, NULL, "%s", reason);
}

unsigned targets_round(const struct targets *targets)
{
    unsigned round = G_MAXUINT;
    FOR_EACH_TARGET (target, targets)
        if (!target->step.is_final)
            round = MIN(round, target->record.attempts);
    return round;
}

bool target_is_in_round(const struct target *target, unsigned round)
{
    return !target->step.is_final && !target->was_tried && target->record.attempts == round;
}

bool targets_have(const struct targets *targets, enum status status)
{
    FOR_EACH_TARGET (target, targets)
        if (target->step.is_final && target->step.status == status)
            return true;
    return false;
}

bool targets_are_final(const struct targets *targets)
{
    return targets_round(targets) == G_MAXUINT;
}

const struct target *targets_speaker(const struct targets *targets)
{
    const struct target *speaker = NULL;
    FOR_EACH_TARGET (target, targets)
        if (target->was_tried && (!speaker || target->outcome < speaker->outcome))
            speaker = target;
    return speaker;
}

/* One that was not tried is due at once if it is behind the others, and else waits with them.
 * A list has the best tier of its addresses, so that a dead one does not hold up a healthy one. */
static struct next_step soonest_step(const struct targets *targets)
{
    const struct target *soonest = NULL;
    unsigned round = targets_round(targets);
    enum tier tier = TIER_RETRY;
    FOR_EACH_TARGET (target, targets) {
        if (target->step.is_final || !target->was_tried || target->record.attempts != round)
            continue;
        if (!soonest || target->step.wait < soonest->step.wait)
            soonest = target;
        tier = MIN(tier, target->step.tier);
    }
    if (!soonest)
        return (struct next_step){.status = STATUS_RETRY, .is_quick = true};
    struct next_step step = soonest->step;
    step.tier = tier;
    return step;
}

struct next_step targets_step(const struct targets *targets)
{
    static const enum status endings[] = {STATUS_SENT, STATUS_UNKNOWN, STATUS_EXPIRED,
                                          STATUS_FAILED};
    if (!targets_are_final(targets)) {
        struct next_step step = soonest_step(targets);
        if (targets_have(targets, STATUS_SENT))
            step.status = STATUS_SENT;
        return step;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (targets_have(targets, endings[i]))
            return (struct next_step){.status = endings[i], .is_final = true};
    return (struct next_step){.status = STATUS_CANCELLED, .is_final = true};
}

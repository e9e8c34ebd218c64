#include "alertd/core/retry.h"

#include <glib.h>

/* Keeps the shift in range; by then retry_every has long been the cap. */
#define MOST_DOUBLINGS 20U

static const char *const status_names[] = {
    [STATUS_SENT] = "sent",         [STATUS_RETRY] = "retry",
    [STATUS_FAILED] = "failed",     [STATUS_UNKNOWN] = "unknown",
    [STATUS_EXPIRED] = "expired",   [STATUS_CANCELLED] = "cancelled",
    [STATUS_DEFERRED] = "deferred", [STATUS_WITHDRAWN] = "withdrawn",
};

const char *status_name(enum status status)
{
    return status_names[status];
}

enum status status_from_name(const char *name)
{
    for (enum status status = STATUS_SENT; status < G_N_ELEMENTS(status_names); status++)
        if (g_str_equal(status_names[status], name))
            return status;
    return STATUS_UNCHANGED;
}

bool outcome_is_unclear(enum outcome outcome)
{
    return outcome == OUTCOME_UNCLEAR_TEMPORARY || outcome == OUTCOME_UNCLEAR_REFUSAL;
}

/* Doubles each time, plus up to a quarter, so that a burst of failures does not return as one. */
static millis quick_wait(const struct retry_policy *policy, unsigned attempts, double chance)
{
    double doubled = (double)policy->retry_delay * (1U << MIN(attempts, MOST_DOUBLINGS));
    double cap = (double)MAX(policy->retry_delay, policy->retry_every);
    return (millis)(MIN(doubled, cap) * (1 + chance / 4));
}

/* No list of words can tell whose fault every refusal is. One that is repeated while the channel is
 * up is the address's; if that is wrong, it costs only a short pause. */
static struct next_step plan_retry(const struct retry_policy *policy, struct track_record before,
                                   struct attempt attempt)
{
    bool is_disputed =
        attempt.outcome == OUTCOME_CHANNEL_FAULT ||
        (outcome_is_unclear(attempt.outcome) && !attempt.has_witness && !attempt.has_own_fault);
    /* The pool's probes set the pace, and the time does not count toward give_up_after. */
    if (attempt.channel_is_down && is_disputed)
        return (struct next_step){.status = STATUS_RETRY, .tier = TIER_DISPUTED};

    /* Without a witness it gets one slow try more. A fallback may be unable to reach an address
     * that the channel itself can, so its refusals end nothing. */
    bool is_refusal = attempt.outcome == OUTCOME_UNCLEAR_REFUSAL;
    unsigned tries = is_refusal ? before.refusals : before.attempts;
    bool is_quick = tries < policy->retries;
    if (is_refusal && !attempt.is_by_fallback &&
        (before.has_missed || tries >= policy->retries + !attempt.has_witness))
        return (struct next_step){.status = STATUS_FAILED, .is_final = true};
    if (before.retrying + attempt.took >= policy->give_up_after)
        return (struct next_step){.status = STATUS_EXPIRED, .is_final = true};

    millis own = is_quick ? quick_wait(policy, tries, attempt.chance) : policy->retry_every;
    millis wait = MAX(own, attempt.retry_after);
    return (struct next_step){
        .status = STATUS_RETRY,
        .is_quick = is_quick && wait <= MAX(own, MINUTE),
        .wait = wait,
        .spent = attempt.took + wait,
        .tier = is_disputed ? TIER_DISPUTED : TIER_RETRY,
        .is_refusal = is_refusal,
        .awaits_witness = is_refusal && !is_quick && !attempt.has_witness,
    };
}

struct next_step retry_plan(const struct retry_policy *policy, struct track_record before,
                            struct attempt attempt)
{
    switch (attempt.outcome) {
    case OUTCOME_ACCEPTED:
        return (struct next_step){.status = STATUS_SENT, .is_final = true};
    case OUTCOME_REFUSED:
    case OUTCOME_UNSUBSCRIBED:
        return (struct next_step){.status = STATUS_FAILED, .is_final = true};
    case OUTCOME_UNKNOWN:
        if (policy->on_unknown == ON_UNKNOWN_SKIP || before.unknowns > 0 || before.has_missed)
            return (struct next_step){.status = STATUS_UNKNOWN, .is_final = true};
        return (struct next_step){
            .status = STATUS_UNKNOWN,
            .is_quick = true,
            .wait = quick_wait(policy, 0, attempt.chance),
            .tier = TIER_DISPUTED,
        };
    case OUTCOME_CHANNEL_FAULT:
    case OUTCOME_UNCLEAR_TEMPORARY:
    case OUTCOME_UNCLEAR_REFUSAL:
    case OUTCOME_TEMPORARY:
        break;
    }
    return plan_retry(policy, before, attempt);
}

/* No list of words can tell whose fault every refusal is, so outcomes decide: a channel is down
 * when several deliveries have failed, and none has been accepted since they came due. */
#include "alertd/delivery/pacing.h"

#include <glib.h>

#define FIRST_PAUSE SECOND
#define LONGEST_PAUSE (30 * SECOND)
/* A longer Retry-After is asked about again after this. */
#define LONGEST_THROTTLE HOUR
/* After the last first try, for a scan to queue more and for other daemons' news to arrive. */
#define VERDICT_DELAY (2 * SECOND)
/* A backlog of first tries puts off the verdict no longer than this. */
#define LONGEST_DOUBT (30 * SECOND)

static bool has_enough(const struct suspects *suspects)
{
    return suspects->count == SUSPECTS_NEEDED;
}

static void suspect(struct suspects *suspects, struct identifier delivery)
{
    for (unsigned i = 0; i < suspects->count; i++)
        if (g_str_equal(suspects->ids[i].text, delivery.text))
            return;
    if (!has_enough(suspects))
        suspects->ids[suspects->count++] = delivery;
}

static void set_breaker(struct pacing *pacing, enum breaker breaker, instant now)
{
    if (pacing->breaker == BREAKER_CLOSED)
        pacing->failed_probes = 0;
    pacing->breaker = breaker;
    pacing->probe_at = now + MIN(FIRST_PAUSE << MIN(pacing->failed_probes, 5U), LONGEST_PAUSE);
}

static void note_fault(struct pacing *pacing, const struct sample *sample, instant now)
{
    millis throttle = sample->outcome == OUTCOME_CHANNEL_FAULT ? sample->retry_after : 0;
    pacing->throttled_until = MAX(pacing->throttled_until, now + MIN(throttle, LONGEST_THROTTLE));
    /* If others were accepted while this one waited for its answer, only its address is slow. */
    if (sample->outcome == OUTCOME_CHANNEL_FAULT || sample->began >= pacing->accepted_at)
        suspect(&pacing->faults, sample->delivery);

    bool is_down = has_enough(&pacing->faults) || throttle > LONGEST_PAUSE;
    if (sample->is_probe || (is_down && pacing->breaker != BREAKER_FAILING))
        set_breaker(pacing, is_down ? BREAKER_FAILING : pacing->breaker, now);
}

static void note_unclear(struct pacing *pacing, const struct sample *sample, instant now)
{
    if (!sample->has_own_fault && sample->waiting_since > pacing->accepted_at) {
        if (pacing->refusals.count == 0)
            pacing->refusals_began = pacing->last_first_try = now;
        suspect(&pacing->refusals, sample->delivery);
    }
    if (sample->is_first_try)
        pacing->last_first_try = now;
    if (pacing->breaker == BREAKER_FAILING || (sample->is_probe && pacing->breaker))
        set_breaker(pacing, BREAKER_REFUSING, now);
}

void pacing_note(struct pacing *pacing, const struct sample *sample, instant now)
{
    pacing->failed_probes += sample->is_probe;
    if (sample->outcome == OUTCOME_CHANNEL_FAULT || sample->outcome == OUTCOME_UNKNOWN) {
        note_fault(pacing, sample, now);
        return;
    }

    pacing->faults.count = 0;
    if (sample->outcome == OUTCOME_ACCEPTED) {
        pacing->accepted_at = MAX(pacing->accepted_at, sample->began);
        pacing->refusals.count = 0;
        pacing->breaker = BREAKER_CLOSED;
    } else if (outcome_is_unclear(sample->outcome)) {
        note_unclear(pacing, sample, now);
    } else if (pacing->breaker == BREAKER_FAILING) {
        /* A reply about one address shows that the provider is there, not that it takes mail. */
        pacing->breaker = has_enough(&pacing->refusals) ? BREAKER_REFUSING : BREAKER_CLOSED;
    }
}

void pacing_note_acceptance(struct pacing *pacing, wall_time at)
{
    if (at <= pacing->accepted_at)
        return;
    pacing->accepted_at = at;
    pacing->refusals.count = 0;
    /* Another daemon's success says nothing about this one's connection. */
    if (pacing->breaker == BREAKER_REFUSING)
        pacing->breaker = BREAKER_CLOSED;
}

bool pacing_is_in_question(const struct pacing *pacing)
{
    return pacing->breaker == BREAKER_CLOSED && has_enough(&pacing->refusals);
}

void pacing_review(struct pacing *pacing, bool has_first_tries, instant now)
{
    bool all_were_tried = !has_first_tries && now >= pacing->last_first_try + VERDICT_DELAY;
    if (pacing_is_in_question(pacing) &&
        (all_were_tried || now >= pacing->refusals_began + LONGEST_DOUBT))
        set_breaker(pacing, BREAKER_REFUSING, now);
}

void pacing_hurry(struct pacing *pacing)
{
    pacing->throttled_until = pacing->probe_at = 0;
}

struct passage pacing_passage(const struct pacing *pacing, instant now)
{
    static const unsigned held_tiers[] = {
        [BREAKER_REFUSING] = TIER_BIT(TIER_DISPUTED), [BREAKER_FAILING] = ALL_TIERS};
    if (now < pacing->throttled_until)
        return (struct passage){.changes_at = pacing->throttled_until};

    unsigned held = held_tiers[pacing->breaker];
    struct passage passage = {.open = ALL_TIERS & ~held, .changes_at = FOREVER};
    if (held && !pacing->is_probing && now >= pacing->probe_at)
        passage.probed = held;
    else if (held && !pacing->is_probing)
        passage.changes_at = pacing->probe_at;
    return passage;
}

struct handover pacing_handover(const struct pacing *pacing)
{
    if (pacing->breaker == BREAKER_CLOSED)
        return (struct handover){0};
    /* The first tries that it keeps will show when it is mended. */
    if (pacing->breaker == BREAKER_REFUSING)
        return (struct handover){ALL_TIERS & ~TIER_BIT(TIER_FIRST), FOREVER};
    return (struct handover){
        ALL_TIERS, pacing->is_probing ? FOREVER : MAX(pacing->probe_at, pacing->throttled_until)};
}

#include "circuit.h"

#include "alertd/base/outage.h"
#include "alertd/core/address.h"

struct circuit {
    const struct channel *channel;
    struct settler *settler;
    void (*on_change)(void *context);
    void *context;

    struct pacing pacing;
    instant paused_until;
    wall_time retried_at; /* the last `retry` that it has heard of */
    bool may_be_cleared;  /* since then, the ledger may take the channel to be up */
    char *last_failure;   /* the reply that would explain an outage */

    _Atomic unsigned handover_tiers;
    _Atomic instant handover_until;
};

struct circuit *circuit_new(const struct channel *channel, struct settler *settler,
                            void (*on_change)(void *context), void *context)
{
    struct circuit *circuit = g_new(struct circuit, 1);
    *circuit = (struct circuit){channel, settler, on_change, .context = context};
    return circuit;
}

void circuit_free(struct circuit *circuit)
{
    g_free(circuit->last_failure);
    g_free(circuit);
}

const struct pacing *circuit_pacing(const struct circuit *circuit)
{
    return &circuit->pacing;
}

unsigned circuit_handover(const struct circuit *circuit, instant now)
{
    return circuit->channel->fallback && now < circuit->handover_until ? circuit->handover_tiers
                                                                       : 0;
}

struct passage circuit_passage(const struct circuit *circuit, instant now)
{
    return now < circuit->paused_until ? (struct passage){.changes_at = circuit->paused_until}
                                       : pacing_passage(&circuit->pacing, now);
}

void circuit_pause(struct circuit *circuit, instant until)
{
    circuit->paused_until = MAX(circuit->paused_until, until);
}

static void announce_change(struct circuit *circuit)
{
    struct handover handover = pacing_handover(&circuit->pacing);
    circuit->handover_until = MAX(handover.until, circuit->paused_until);
    circuit->handover_tiers = handover.tiers;
    circuit->on_change(circuit->context);
}

static void log_down(const struct circuit *circuit)
{
    const struct channel *channel = circuit->channel;
    g_autofree char *effect = channel->fallback
                                  ? g_strdup_printf("%s sends instead", channel->fallback->name)
                                  : g_strdup("its deliveries wait");
    outage_report("channel", channel->name, circuit->last_failure, effect);
}

static void report_up(const struct circuit *circuit)
{
    settler_report(circuit->settler, HEALTH_UP, NULL, circuit->pacing.accepted_at);
    outage_end("channel", circuit->channel->name);
}

/* Call it after anything that may have moved the breaker from `before`. */
static void follow_breaker(struct circuit *circuit, enum breaker before)
{
    const struct pacing *pacing = &circuit->pacing;
    if (pacing->breaker == before)
        return;
    if (pacing->breaker == BREAKER_CLOSED) {
        report_up(circuit);
    } else if (before == BREAKER_CLOSED) {
        settler_report(circuit->settler, HEALTH_DOWN, circuit->last_failure, pacing->accepted_at);
        log_down(circuit);
    }
    announce_change(circuit);
}

static void note_acceptance(struct circuit *circuit, wall_time at)
{
    enum breaker before = circuit->pacing.breaker;
    pacing_note_acceptance(&circuit->pacing, at);
    follow_breaker(circuit, before);
}

void circuit_admit(struct circuit *circuit, struct job *job)
{
    note_acceptance(circuit, job->claim.accepted_at);
    if (!job->is_concluded && circuit->pacing.breaker &&
        pacing_passage(&circuit->pacing, clock_now()).probed & TIER_BIT(job->claim.tier)) {
        job->is_probe = circuit->pacing.is_probing = true;
        announce_change(circuit);
    }
}

bool circuit_lets_through(const struct circuit *circuit, const struct job *job)
{
    instant now = clock_now();
    if (job->is_probe)
        return now >= circuit->pacing.throttled_until;
    return pacing_passage(&circuit->pacing, now).open & TIER_BIT(job->claim.tier);
}

static void keep_reply(struct circuit *circuit, const struct job *job)
{
    const struct send_result *result = &job->result;
    g_autofree char *reply =
        job->address ? address_mask_within(result->reply, job->address) : g_strdup(result->reply);
    g_free(circuit->last_failure);
    circuit->last_failure = result->retry_after > 0
                                ? g_strdup_printf("%s; it asks for a pause of %s", reply,
                                                  clock_format_length(result->retry_after).text)
                                : g_steal_pointer(&reply);
}

void circuit_note_attempt(struct circuit *circuit, const struct job *job)
{
    struct sample sample = job_sample(job);
    /* One customer's silent destination says nothing of the others'. */
    if (circuit->channel->destinations_fail_alone && sample.outcome == OUTCOME_UNKNOWN)
        sample.outcome = OUTCOME_TEMPORARY;
    enum breaker before = circuit->pacing.breaker;
    pacing_note(&circuit->pacing, &sample, clock_now());

    bool channel_works = sample.outcome == OUTCOME_ACCEPTED || sample.outcome >= OUTCOME_TEMPORARY;
    if (!channel_works)
        keep_reply(circuit, job);
    /* The outage may be one from before a restart or a reload, which this circuit never saw. */
    if (channel_works && circuit->pacing.breaker == BREAKER_CLOSED)
        report_up(circuit);
    else if (before && circuit->pacing.breaker)
        log_down(circuit);
    if (before && circuit->pacing.breaker && circuit->may_be_cleared)
        settler_report(circuit->settler, HEALTH_DOWN, circuit->last_failure,
                       circuit->pacing.accepted_at);
    circuit->may_be_cleared = false;
    follow_breaker(circuit, before);
}

void circuit_release(struct circuit *circuit, const struct job *job)
{
    if (job->is_probe) {
        circuit->pacing.is_probing = false;
        announce_change(circuit);
    }
}

void circuit_beat(struct circuit *circuit, wall_time accepted_at, wall_time retried_at,
                  bool has_first_tries)
{
    note_acceptance(circuit, accepted_at);
    enum breaker before = circuit->pacing.breaker;
    pacing_review(&circuit->pacing, has_first_tries, clock_now());
    follow_breaker(circuit, before);
    if (retried_at != circuit->retried_at) {
        circuit->retried_at = retried_at;
        circuit->may_be_cleared = true;
        pacing_hurry(&circuit->pacing);
        announce_change(circuit);
    }
}

void circuit_follow_clock(struct circuit *circuit, wall_time now)
{
    circuit->pacing.accepted_at = MIN(circuit->pacing.accepted_at, now);
    circuit->paused_until = 0;
    announce_change(circuit);
}

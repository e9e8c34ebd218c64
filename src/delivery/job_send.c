/* One attempt: hands the letter to the provider. */
#include "job.h"

bool job_must_commit_before_send(const struct job *job)
{
    return job->channel->retry.on_unknown == ON_UNKNOWN_SKIP || job->claim.lapses > 0 ||
           job->claim.record.unknowns > 0;
}

/* If this daemon dies, the alert must still cover its own level and period, and no other. */
static bool commit_start(const struct job *job)
{
    bool has_levels = job->origin.rule && job->origin.rule->policy.level_count > 0;
    return ledger_start(job->runtime->ledger, &job->claim, job->carrier->ledger_name,
                        has_levels ? job->level : NULL,
                        has_levels ? account_figures(job->account) : (struct figures){0}, NULL);
}

/* Nobody else may take the delivery while it is being sent, and its row must be fresh. */
static bool may_begin(const struct job *job, instant now)
{
    return now + job->carrier->timeout + SECOND <= job->lease_ends &&
           now <= job->read_at + JOB_FRESHNESS;
}

static struct deadline deadline_of(const struct job *job, instant began)
{
    return (struct deadline){began + job->carrier->timeout, job->runtime->abort};
}

static void attempt(struct job *job, struct connection *connection)
{
    instant began = clock_now();
    if (!may_begin(job, began))
        return;
    /* This machine's idea of the ledger's time may lag a little. */
    job->began = MAX(ledger_now(job->runtime->ledger), job->claim.due_at);
    watchdog_expect(job->runtime->watchdog, job->carrier->timeout);
    job->outcome = letter_send_to(job->letter, job->address, connection, deadline_of(job, began),
                                  &job->result);
    job->took = clock_now() - began;
    /* If shutdown cut it short before anything left, that is nobody's fault. */
    job->was_attempted = job->outcome <= OUTCOME_UNKNOWN || !latch_is_set(job->runtime->abort);
}

/* Dead addresses come due again together, and must not pass for an outage each time. */
static bool has_own_fault(const struct job *job)
{
    const struct claim *claim = &job->claim;
    if (claim->tier != TIER_FIRST)
        return claim->tier == TIER_RETRY;
    return outcome_is_unclear(job->outcome) &&
           ledger_failed_before(job->runtime->ledger, claim, job->recipient.address);
}

/* Once for a delivery, when each of its addresses has had a try. */
static bool owes_copies(const struct job *job)
{
    const struct claim *claim = &job->claim;
    return job->is_last_address &&
           (claim->is_sent ? claim->tier == TIER_FIRST : job->outcome == OUTCOME_ACCEPTED);
}

void job_send(struct job *job, struct connection *connection)
{
    struct runtime *runtime = job->runtime;
    if (!job_compose(job))
        return;
    if (deadline_sleep((struct deadline){job->not_before, runtime->stop}) &&
        (!job_must_commit_before_send(job) || commit_start(job)))
        attempt(job, connection);
    if (!job->was_attempted) {
        job_hand_back(job);
        return;
    }
    job->has_own_fault = has_own_fault(job);
    if (owes_copies(job))
        letter_send_copies(job->letter, connection, deadline_of(job, clock_now() - job->took));
}

struct sample job_sample(const struct job *job)
{

    bool is_first_try = job->claim.tier == TIER_FIRST;
    return (struct sample){
        .delivery = job->claim.id,
        .outcome = job->outcome,
        .retry_after = job->result.retry_after,
        .is_first_try = is_first_try,
        .is_probe = job->is_probe,
        .has_own_fault = job->has_own_fault,
        .waiting_since = is_first_try ? job->claim.due_at : job->claim.created_at,
        .began = job->began,
    };
}

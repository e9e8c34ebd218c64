/* From a letter to an outcome, and what follows from it. */
#include "job.h"

/* The ledger's clock may run a little ahead of ledger_now(). */
#define CLOCK_SLACK ((millis)50)

static void conclude(struct job *job, struct next_step step)
{
    job->is_concluded = true;
    job->settlement.step = step;
    job->settlement.address = job->recipient.address;
    job->settlement.reply = *job->receipt.reply ? job->receipt.reply : NULL;
    bool may_have_left = job->was_attempted && job->outcome <= OUTCOME_UNKNOWN;
    job->settlement.refund_day = may_have_left ? 0 : job->permit_day;
}

void job_hand_back(struct job *job)
{
    *job->receipt.reply = '\0';
    conclude(job, (struct next_step){.status = STATUS_UNCHANGED});
}

void job_cancel(struct job *job, const char *reason)
{
    receipt_set(&job->receipt, OUTCOME_REFUSED, NULL, "%s", reason);
    conclude(job, (struct next_step){.status = STATUS_CANCELLED, .is_final = true});
}

void job_defer(struct job *job, wall_time until, const char *reason)
{
    millis wait = until - ledger_now(job->engine->ledger) + CLOCK_SLACK;
    receipt_set(&job->receipt, OUTCOME_TEMPORARY, NULL, "%s", reason);
    conclude(job, (struct next_step){.status = STATUS_DEFERRED, .wait = wait});
}

void job_conclude(struct job *job, bool channel_is_down)
{
    struct attempt attempt = {
        .outcome = job->outcome,
        .took = job->took,
        .retry_after = job->receipt.retry_after,
        .channel_is_down = channel_is_down,
        .chance = job->outcome == OUTCOME_ACCEPTED ? 0 : g_random_double(),
    };
    conclude(job, retry_plan(&job->channel->retry, job->claim.record, attempt));
    struct settlement *settlement = &job->settlement;
    settlement->attempted_at = clock_now();
    settlement->is_in_doubt = job->outcome == OUTCOME_UNKNOWN;
    settlement->mutes = job->outcome == OUTCOME_UNSUBSCRIBED;
    settlement->level = job->level;
    settlement->reference = *job->receipt.reference ? job->receipt.reference : NULL;
}

static millis slot_offset(struct rate rate, unsigned place)
{
    return rate.count ? rate.period * place / rate.count : 0;
}

/* What a fallback has borrowed can go back, but a resend must go the way of the first attempt. */
static bool has_another_way(const struct job *job)
{
    return job->channel != job->carrier && job->claim.record.unknowns == 0;
}

struct allowance jobs_permit(const GPtrArray *jobs, millis horizon)
{
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (!((struct job *)jobs->pdata[i])->is_concluded)
            g_ptr_array_add(ready, jobs->pdata[i]);
    const struct job *first = ready->len > 0 ? ready->pdata[0] : NULL;
    if (!first || (!first->carrier->rate.count && !first->carrier->daily_limit))
        return (struct allowance){0};

    const struct channel *carrier = first->carrier;
    struct ledger *ledger = first->engine->ledger;
    struct local_day today = calendar_day(carrier->timezone, ledger_now(ledger));
    struct permit permit = {.first_in = horizon + PAUSE_AFTER_FAILURE};
    ledger_permit(ledger, carrier, ready->len, horizon, today.number, &permit, NULL);
    instant now = clock_now();
    for (guint i = 0; i < ready->len; i++) {
        struct job *job = ready->pdata[i];
        if (i < permit.granted) {
            job->not_before = now + permit.first_in + slot_offset(carrier->rate, i);
            job->permit_day = today.number;
        } else if (permit.day_is_full && !has_another_way(job)) {
            job_defer(job, today.ends_at, "the channel's daily_limit");
        } else {
            job_hand_back(job);
        }
    }
    return (struct allowance){
        .next_at = now + permit.first_in + slot_offset(carrier->rate, permit.granted) - horizon,
        .full_until = permit.day_is_full ? now + today.ends_at - ledger_now(ledger) : 0,
    };
}

bool job_is_careful(const struct job *job)
{
    return job->channel->retry.on_unknown == ON_UNKNOWN_SKIP || job->claim.lapses > 0 ||
           job->claim.record.unknowns > 0;
}

/* Nobody else may take the delivery while it is being sent, and its row must be fresh. */
static bool may_begin(const struct job *job, instant now)
{
    return now + job->carrier->timeout + SECOND <= job->lease_ends &&
           now <= job->read_at + JOB_FRESHNESS;
}

void job_send(struct job *job, struct connection *connection)
{
    struct engine *engine = job->engine;
    bool is_cleared = deadline_sleep((struct deadline){job->not_before, engine->stop}) &&
                      (!job_is_careful(job) ||
                       ledger_start(engine->ledger, &job->claim, job->carrier->ledger_name, NULL));
    instant began = clock_now();
    if (!is_cleared || !may_begin(job, began)) {
        job_hand_back(job);
        return;
    }

    struct deadline deadline = {began + job->carrier->timeout, engine->abort};
    job->outcome = letter_send(job->letter, connection, deadline, &job->receipt);
    job->took = clock_now() - began;
    /* Shutdown cut it short before anything left, which is nobody's fault. */
    if (job->outcome == OUTCOME_CHANNEL_FAULT && latch_is_set(engine->abort))
        job_hand_back(job);
    else
        job->was_attempted = true;
}

/* What follows for a job: its settlement. */
#include "job.h"

#include "alertd/delivery/ending.h"

#include <string.h>

/* The ledger's clock may run a little ahead of ledger_now(). */
#define CLOCK_SLACK ((millis)50)

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

/* How a list ends that was sent to nobody: as the best of its addresses. */
static struct next_step end_of_list(const struct claim *claim, enum status last)
{
    static const enum status endings[] = {STATUS_UNKNOWN, STATUS_EXPIRED, STATUS_FAILED};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (last == endings[i] ||
            (claim->others_ended && strstr(claim->others_ended, status_name(endings[i]))))
            return (struct next_step){.status = endings[i], .is_final = true};
    return (struct next_step){.status = last, .is_final = true};
}

/* A delivery is sent once any address is, and waits while any does. */
static struct next_step step_of_delivery(const struct claim *claim, struct next_step own)
{
    bool is_sent = own.status == STATUS_SENT;
    if (own.is_final && claim->others_waiting > 0)
        return (struct next_step){.status = is_sent ? STATUS_SENT : STATUS_RETRY, .is_quick = true};
    return own.is_final && !is_sent ? end_of_list(claim, own.status) : own;
}

static void conclude(struct job *job, struct next_step step, const char *reply)
{
    struct settlement *settlement = &job->settlement;
    bool may_have_left = job->was_attempted && job->outcome <= OUTCOME_UNKNOWN;
    job->is_concluded = true;
    settlement->address_step = step;
    settlement->step = step_of_delivery(&job->claim, step);
    settlement->refund_day = may_have_left ? 0 : job->permit_day;
    settlement->address = job->address;
    settlement->reply = reply;
}

void job_hand_back(struct job *job)
{
    conclude(job, (struct next_step){.status = STATUS_UNCHANGED}, NULL);
}

void job_spread(struct job *job)
{
    job_hand_back(job);
    job->settlement.new_list = job->recipient.address;
}

void job_drop_address(struct job *job, const char *reason)
{
    job->reason = g_strdup(reason);
    conclude(job, (struct next_step){.status = STATUS_CANCELLED, .is_final = true}, job->reason);
}

void job_cancel(struct job *job, const char *reason)
{
    job_drop_address(job, reason);
    /* Another address may have the message, and then the next alert must wait. */
    bool is_in_doubt = end_of_list(&job->claim, STATUS_CANCELLED).status == STATUS_UNKNOWN;
    job->settlement.step = (struct next_step){
        .status = is_in_doubt ? STATUS_UNKNOWN : STATUS_CANCELLED, .is_final = true};
}

void job_defer(struct job *job, wall_time until, const char *reason)
{
    millis wait = until - ledger_now(job->runtime->ledger) + CLOCK_SLACK;
    job->reason = g_strdup(reason);
    conclude(job, (struct next_step){.status = STATUS_DEFERRED, .wait = wait}, job->reason);
}

static struct attempt attempt_of(const struct job *job, const struct pacing *pacing)
{
    const struct claim *claim = &job->claim;
    return (struct attempt){
        .outcome = job->outcome,
        .took = job->took,
        .retry_after = job->result.retry_after,
        .channel_is_down = pacing->breaker != BREAKER_CLOSED,

        .has_own_fault = job->has_own_fault,
        .has_witness =
            claim->is_sent || (claim->failed_at && pacing->accepted_at > claim->failed_at),
        .is_by_fallback = job->carrier != job->channel,
        .chance = job->outcome == OUTCOME_ACCEPTED ? 0 : g_random_double(),
    };
}

static void keep_evidence(struct job *job)
{
    struct settlement *settlement = &job->settlement;
    if (job->account)
        settlement->figures = account_figures(job->account);
    settlement->segments = letter_segments(job->letter).count;
    if ((job->channel->keep_text || job->carrier->keep_text) && !job->claim.is_sent) {
        const struct message *message = letter_message(job->letter);
        settlement->subject = message->subject;
        settlement->html = message->html;
        settlement->text = message->text     ? message->text
                           : message->params ? message->params
                                             : message->payload;
    }
}

void job_conclude(struct job *job, const struct pacing *pacing)
{
    struct settlement *settlement = &job->settlement;
    struct next_step step =
        retry_plan(&job->channel->retry, job->claim.record, attempt_of(job, pacing));
    conclude(job, step, unless_empty(job->result.reply));

    settlement->attempted_at = clock_now();
    settlement->is_in_doubt = job->outcome == OUTCOME_UNKNOWN;
    settlement->is_dead_address = job->result.is_dead_address;
    settlement->level = job->level;
    settlement->reference = unless_empty(job->result.reference);
    settlement->record.attempts++;
    settlement->record.unknowns += settlement->is_in_doubt;
    settlement->record.refusals += step.is_refusal;
    settlement->record.retrying += step.spent;
    if (job->was_attempted)
        keep_evidence(job);
}

void job_fail(struct job *job, enum outcome outcome, const char *reason)
{
    job->outcome = result_set(&job->result, outcome, NULL, "%s", reason);
    job_conclude(job, &(struct pacing){0});
}

const char *job_event_type(const struct job *job)
{
    return job->claim.is_sent ? NULL : ending_event_type(job->settlement.step);
}

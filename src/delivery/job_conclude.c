/* What follows for a job: its settlement. */
#include "job.h"

/* The ledger's clock may run a little ahead of ledger_now(). */
#define CLOCK_SLACK ((millis)50)

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static void conclude(struct job *job, struct next_step step, const char *reply)
{
    const struct target *speaker = targets_speaker(&job->targets);
    bool may_have_left = job->was_attempted && speaker->outcome <= OUTCOME_UNKNOWN;
    job->is_concluded = true;
    job->settlement.step = step;
    job->settlement.refund_day = may_have_left ? 0 : job->permit_day;
    /* Once it is sent, the delivery keeps the story of that send. */
    if (!job->claim.is_sent) {
        job->settlement.address = job->recipient.address;
        job->settlement.reply = reply;
    }
}

void job_hand_back(struct job *job)
{
    conclude(job, (struct next_step){.status = STATUS_UNCHANGED}, NULL);
}

void job_cancel(struct job *job, const char *reason)
{
    job->reason = g_strdup(reason);
    FOR_EACH_TARGET (target, &job->targets)
        if (!target->step.is_final)
            target_drop(target, reason);
    /* An address that has the message, or may have it, keeps the cooldown in force. */
    enum status status = targets_step(&job->targets).status;
    if (job->claim.is_sent || (status != STATUS_SENT && status != STATUS_UNKNOWN))
        status = STATUS_CANCELLED;
    conclude(job, (struct next_step){.status = status, .is_final = true}, job->reason);
}

void job_defer(struct job *job, wall_time until, const char *reason)
{
    millis wait = until - ledger_now(job->runtime->ledger) + CLOCK_SLACK;
    job->reason = g_strdup(reason);
    conclude(job, (struct next_step){.status = STATUS_DEFERRED, .wait = wait}, job->reason);
}

static enum evidence evidence_for(const struct job *job, const struct pacing *pacing, wall_time now)
{
    const struct target *speaker = targets_speaker(&job->targets);
    wall_time failed_at = job->claim.failed_at ? job->claim.failed_at : now;
    /* Another address of the same list is as good a witness as another delivery. */
    if (job->claim.is_sent || (speaker && speaker->outcome == OUTCOME_ACCEPTED))
        failed_at = 0;
    enum evidence evidence = pacing_evidence(pacing, failed_at, now);
    if (job->has_own_fault && speaker && outcome_is_unclear(speaker->outcome))
        evidence = MAX(evidence, EVIDENCE_OLD);
    /* A fallback may be unable to reach an address that the channel itself can. */
    return job->carrier == job->channel ? evidence : MIN(evidence, EVIDENCE_OLD);
}

static void plan_target(const struct job *job, struct target *target, struct attempt attempt)
{
    attempt.outcome = target->outcome;
    attempt.took = target->took;
    attempt.retry_after = target->result.retry_after;
    attempt.chance = target->outcome == OUTCOME_ACCEPTED ? 0 : g_random_double();
    target->record.retrying = job->claim.record.retrying;
    target->step = retry_plan(&job->channel->retry, target->record, attempt);
    target->record.attempts++;
    target->record.unknowns += target->outcome == OUTCOME_UNKNOWN;
    target->record.refusals += target->step.is_refusal;
}

static void keep_evidence(struct job *job)
{
    struct settlement *settlement = &job->settlement;
    if (!job->was_attempted)
        return;
    if (job->account) {
        struct figures figures = account_figures(job->account);
        settlement->balance = figures.balance;
        settlement->threshold = figures.threshold;
    }
    settlement->segments = letter_segments(job->letter).count;
    if (job->channel->keep_text || job->carrier->keep_text) {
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
    wall_time now = ledger_now(job->runtime->ledger);
    struct attempt attempt = {
        .channel_is_down = pacing->breaker != BREAKER_CLOSED,
        .evidence = evidence_for(job, pacing, now),
    };
    FOR_EACH_TARGET (target, &job->targets) {
        if (target->was_tried) {
            plan_target(job, target, attempt);
            settlement->is_in_doubt |= target->outcome == OUTCOME_UNKNOWN;
        }
    }

    struct next_step step = targets_step(&job->targets);
    /* It was told as sent when its first address was. */
    if (job->claim.is_sent)
        step.status = step.is_final ? STATUS_CANCELLED : STATUS_RETRY;
    const struct target *speaker = targets_speaker(&job->targets);
    if (!speaker) {
        job->reason = g_strdup(verdict_reason(VERDICT_MUTED));
        conclude(job, step, step.status == STATUS_CANCELLED ? job->reason : NULL);
        return;
    }
    conclude(job, step, unless_empty(speaker->result.reply));
    settlement->attempted_at = clock_now();
    settlement->failed_at = step.is_final ? 0 : now;
    if (!job->claim.is_sent) {
        settlement->level = job->level;
        settlement->reference = unless_empty(speaker->result.reference);
        keep_evidence(job);
    }
}

void job_fail(struct job *job, enum outcome outcome, const char *reason)
{
    if (job->targets.count == 0)
        targets_update(&job->targets, NULL, job->claim.record);
    FOR_EACH_TARGET (target, &job->targets) {
        target->was_tried = !target->step.is_final;
        if (target->was_tried)
            target->outcome = result_set(&target->result, outcome, NULL, "%s", reason);
    }
    job_conclude(job, &(struct pacing){0});
}

/* From a concluded job to the ledger, the cooldown key and the log, in that order. */
#include "job.h"

#include "alertd/delivery/ending.h"
#include "alertd/message/payload.h"

static char *event_of(const struct job *job)
{
    const struct config *config = job->runtime->config;
    const char *type = job_event_type(job);
    if (!type || job->event.hops >= MOST_HOPS || !payload_is_wanted(config, type))
        return NULL;
    struct ending ending = {
        .delivery = job->claim.id.text,
        .origin = job->claim.origin,
        .account = job->claim.account,
        .channel = job->channel->name,
        .level = job->level,
        .status = job->settlement.step.status,
        .reply = job->settlement.reply,
    };
    json_t *fields = ending_fields(config, &ending);
    if (job->account)
        json_object_update_new(fields, payload_fields_of(job->account));
    else if (job->origin.rule && job->origin.rule->customer_column)
        json_object_set_new(fields, "customer", json_string(""));
    return payload_of_own_event(type, ledger_now(job->runtime->ledger), job->event.hops + 1, fields,
                                job->claim.event);
}

bool jobs_settle(struct runtime *runtime, const struct channel *carrier, const GPtrArray *jobs,
                 struct health_report *health, GError **error)
{
    g_autoptr(GPtrArray) settlements = g_ptr_array_sized_new(jobs->len);
    bool raises = health->event != NULL;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (job->was_attempted && job->outcome == OUTCOME_UNSUBSCRIBED &&
            !job_record_opt_out(job, error))
            return false;
        if (!job->raised_event)
            job->settlement.event = job->raised_event = event_of(job);
        raises |= job->raised_event != NULL;
        g_ptr_array_add(settlements, &job->settlement);
    }
    bool is_done =
        ledger_settle(runtime->ledger, carrier, (struct settlement *const *)settlements->pdata,
                      jobs->len, health, error);
    if (is_done && raises)
        latch_set(runtime->own_events);
    return is_done;
}

static struct cooldown_key key_of(const struct job *job)
{
    instant attempted_at = job->settlement.attempted_at;
    struct cooldown_key key = {
        .rule = job->claim.origin,
        .channel = job->claim.channel,
        .account = job->claim.account,
        .delivery = job->claim.id.text,
        .cooldown = job->origin.rule->policy.cooldown,
        .sent_at =
            ledger_now(job->runtime->ledger) - (attempted_at ? clock_now() - attempted_at : 0),
    };
    struct stamp stamp = policy_stamp(&job->origin.rule->policy, job->level ? job->level : "",
                                      job->settlement.figures);
    g_strlcpy(key.level, stamp.text, sizeof key.level);
    return key;
}

static void update_keys(const GPtrArray *jobs, struct gate *gate)
{
    struct cooldown_key *keys = g_new(struct cooldown_key, jobs->len);
    g_autoptr(GPtrArray) sent = g_ptr_array_new();
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    const struct job *job = NULL;
    for (guint i = 0; i < jobs->len; i++) {
        job = jobs->pdata[i];
        enum status status = job->settlement.step.status;
        if (!job->origin.rule || job->claim.is_sent)
            continue;
        keys[i] = key_of(job);
        if (status == STATUS_SENT)
            g_ptr_array_add(sent, &keys[i]);
        else if (status == STATUS_CANCELLED || status == STATUS_EXPIRED)
            g_ptr_array_add(unused, &keys[i]);
    }
    if (job && sent->len > 0)
        gate_confirm(gate, (struct cooldown_key *const *)sent->pdata, sent->len,
                     ledger_now(job->runtime->ledger));
    if (unused->len > 0)
        gate_release(gate, (struct cooldown_key *const *)unused->pdata, unused->len);
    g_free(keys);
}

void jobs_publish(const GPtrArray *jobs, struct gate *gate)
{
    update_keys(jobs, gate);
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        job_log(job, !job->settlement.is_ignored);
    }
}

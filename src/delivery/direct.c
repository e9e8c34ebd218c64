#include "alertd/delivery/direct.h"

#include "alertd/delivery/pool.h"
#include "job.h"

/* How long a delivery may wait for its slot under `rate`. */
#define HORIZON (JOB_FRESHNESS - SECOND)

static bool has_untried_addresses(const struct job *job)
{
    const struct settlement *settlement = &job->settlement;
    return settlement->new_list || (!job->is_last_address && !settlement->step.is_final &&
                                    settlement->address_step.status != STATUS_UNCHANGED);
}

static void withdraw_if_unsent(struct job *job)
{
    struct settlement *settlement = &job->settlement;
    enum status status = settlement->step.status;
    if (job->claim.is_sent || status == STATUS_SENT || status == STATUS_CANCELLED ||
        status == STATUS_DEFERRED || (status == STATUS_UNKNOWN && settlement->step.is_final))
        return;
    if (status == STATUS_UNCHANGED)
        settlement->reply = "not tried: the channel's rate is used up, or a database is failing";
    settlement->step = (struct next_step){.status = STATUS_WITHDRAWN, .is_final = true};
    if (!settlement->address_step.is_final)
        settlement->address_step = settlement->step;
}

static bool try_next_address(struct runtime *runtime, struct gate *gate, const char *delivery,
                             const struct channel *channel, bool *has_more, GError **error)
{
    struct claim_request request = {channel, .limits.only = delivery};
    g_autoptr(GPtrArray) jobs = jobs_claim(runtime, &request, error);
    *has_more = false;
    if (!jobs || jobs->len == 0)
        return jobs != NULL;
    g_ptr_array_set_free_func(jobs, (GDestroyNotify)job_free);
    jobs_permit(jobs, HORIZON);

    struct job *job = jobs->pdata[0];
    if (!job->is_concluded) {
        OWNED(connection) connection = connection_new(pool_sender(runtime_pool(runtime, channel)));
        job_send(job, connection);
    }
    if (job->was_attempted)
        job_conclude(job, &(struct pacing){0});
    *has_more = has_untried_addresses(job);
    if (!*has_more)
        withdraw_if_unsent(job);
    if (!jobs_settle(runtime, channel, jobs, &(struct health_report){0}, error))
        return false;
    jobs_publish(jobs, gate);
    return true;
}

bool deliver_directly(struct runtime *runtime, struct gate *gate, const char *delivery,
                      const struct channel *channel, GError **error)
{
    for (bool has_more = true; has_more;)
        if (!try_next_address(runtime, gate, delivery, channel, &has_more, error))
            return false;
    return true;
}

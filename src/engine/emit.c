/* The synchronous way of an event: what the event thread and the pools would do, on one thread. */
#include "job.h"
#include "pool.h"
#include "router.h"

#include <string.h>

/* How long a delivery may wait for its slot under `rate`. */
#define HORIZON (JOB_FRESHNESS - SECOND)

static void note_waiting(void *waiting, const char *delivery, const char *channel)
{
    g_ptr_array_add(waiting, g_strdup(delivery));
    g_ptr_array_add(waiting, g_strdup(channel));
}

/* The caller gets the failure, so nothing may be sent behind its back. */
static void withdraw_if_unsent(struct job *job)
{
    struct settlement *settlement = &job->settlement;
    enum status status = settlement->step.status;
    if (status == STATUS_SENT || status == STATUS_CANCELLED || status == STATUS_DEFERRED ||
        (status == STATUS_UNKNOWN && settlement->step.is_final))
        return;
    if (status == STATUS_UNCHANGED)
        settlement->reply = "not tried: the channel's rate is used up, or a database is failing";
    settlement->step = (struct next_step){.status = STATUS_WITHDRAWN, .is_final = true};
}

static bool deliver(struct engine *engine, struct gate *gate, const char *delivery,
                    const struct channel *channel, GError **error)
{
    struct order order = {channel, &(struct reach){0}, .wanted = 1, .only = delivery};
    g_autoptr(GPtrArray) jobs = jobs_claim(engine, &order, error);
    if (!jobs || jobs->len == 0)
        return jobs != NULL;
    g_ptr_array_set_free_func(jobs, (GDestroyNotify)job_free);
    jobs_permit(jobs, HORIZON);

    struct job *job = jobs->pdata[0];
    if (!job->is_concluded) {
        OWNED(connection) connection = connection_new(pool_sender(engine_pool(engine, channel)));
        job_send(job, connection);
    }
    if (job->was_attempted)
        job_conclude(job, false);
    withdraw_if_unsent(job);
    if (!jobs_settle(jobs, &(struct health_report){0}, error))
        return false;
    jobs_publish(jobs, gate);
    return true;
}

bool engine_emit(struct engine *engine, const char *text, struct emitted *emitted, GError **error)
{
    *emitted = (struct emitted){0};
    if (!engine_prepare(engine, error))
        return false;

    OWNED(gate) gate = gate_new(&engine->config->redis, engine->stop);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free); /* pairs */
    g_autofree char *place = g_strconcat("emit:", engine->id.text, NULL);
    struct routing routing = {engine, gate, .is_synchronous = true, .on_waiting = note_waiting,
                              .context = waiting};
    struct arrival arrival = {.text = text, .length = strlen(text), .place = place};
    bool is_done = router_route(&routing, &arrival, 1, error);
    if (is_done && arrival.postponement)
        is_done = error_set(error, ERROR_UNREACHABLE, "%s", arrival.postponement);
    for (guint i = 0; is_done && i < waiting->len; i += 2) {
        const struct channel *channel =
            config_channel_in_ledger(engine->config, waiting->pdata[i + 1]);
        is_done = !channel || deliver(engine, gate, waiting->pdata[i], channel, error);
    }
    if (is_done)
        *emitted = (struct emitted){g_steal_pointer(&arrival.key),
                                    g_steal_pointer(&arrival.refusal), arrival.is_repeat};
    arrival_clear(&arrival);
    return is_done;
}

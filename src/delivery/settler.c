#include "settler.h"

#include "alertd/base/crew.h"
#include "alertd/message/payload.h"
#include "alertd/store/connections.h"

#include <stdatomic.h>

#define MOST_UNSETTLED 100
/* How long an outcome may wait for others to share its commit. */
#define BATCH_WAIT ((millis)10)
/* Nearly every batch could say that the channel is up. The ledger hears it only this often. */
#define UP_EVERY ((millis)200)
#define PAUSE ((millis)200)

struct settler {
    struct runtime *runtime;
    const struct channel *channel;
    settled_callback *on_settled;
    void *context;
    _Atomic unsigned unsettled; /* attempts that the ledger does not have yet */
    atomic_bool is_failing;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t settled;
    struct crew *crew;
    GPtrArray *jobs; /* the next batch, which it owns */
    instant jobs_due;
    uint64_t batches_taken, batches_settled;

    /* News for the ledger. It hears of an outage before its end, however short it was. */
    bool is_down, is_up;
    char *reason;
    instant up_due;
    wall_time accepted_at;
};

static char *health_event(const struct settler *settler, const struct health_report *report)
{
    const char *type = report->health == HEALTH_DOWN ? "channel.down" : "channel.up";
    if (report->health == HEALTH_NO_NEWS || !payload_is_wanted(settler->runtime->config, type))
        return NULL;
    json_t *fields =
        json_pack("{ss ss*}", "channel", settler->channel->name, "reason", report->reason);
    return payload_of_own_event(type, ledger_now(settler->runtime->ledger), 1, fields, NULL);
}

static void settle(struct settler *settler, const GPtrArray *jobs, struct health_report report,
                   struct gate *gate)
{
    struct runtime *runtime = settler->runtime;
    g_autofree char *event = health_event(settler, &report);
    report.event = event;
    bool is_recorded;
    do {
        watchdog_expect(runtime->watchdog, 0);
        /* After a reload or a stop, no heartbeat is left to see that a restore has ended. */
        if (ledger_is_missing(runtime->ledger))
            ledger_check_format(runtime->ledger, NULL);
        is_recorded = jobs_settle(runtime, settler->channel, jobs, &report, NULL);
        settler->is_failing = !is_recorded;
    } while (!is_recorded && deadline_sleep(deadline_after(PAUSE, runtime->quit)));

    /* The workers need not wait for the keys and the log. */
    for (guint i = 0; i < jobs->len; i++)
        settler->unsettled -= ((const struct job *)jobs->pdata[i])->was_attempted;
    settler->on_settled(settler->context, jobs, report.has_woken_others);
    if (is_recorded)
        jobs_publish(jobs, gate);
    for (guint i = 0; !is_recorded && i < jobs->len; i++)
        job_log(jobs->pdata[i], false);
    watchdog_rest(runtime->watchdog);
}

static instant next_due(const struct settler *settler)
{
    if (settler->jobs->len > 0)
        return settler->jobs_due;
    if (settler->is_down)
        return 0;
    return settler->is_up ? settler->up_due : FOREVER;
}

static enum health take_news(struct settler *settler, instant now)
{
    if (settler->is_down) {
        settler->is_down = false;
        return HEALTH_DOWN;
    }
    if (!settler->is_up || now < settler->up_due)
        return HEALTH_NO_NEWS;
    settler->is_up = false;
    settler->up_due = now + UP_EVERY;
    return HEALTH_UP;
}

static instant settle_batch(void *owner, void **gate)
{
    struct settler *settler = owner;
    struct runtime *runtime = settler->runtime;
    instant now = clock_now();
    if (now < next_due(settler))
        return next_due(settler);
    GPtrArray *jobs = settler->jobs;
    settler->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    settler->batches_taken++;
    g_autofree char *reason = g_steal_pointer(&settler->reason);
    struct health_report report = {.health = take_news(settler, now), .reason = reason};
    report.accepted_at = report.health == HEALTH_NO_NEWS ? 0 : settler->accepted_at;
    pthread_mutex_unlock(&settler->lock);

    connections_favour_thread();
    if (!*gate)
        *gate = gate_new(runtime->prefix, runtime->quit);
    settle(settler, jobs, report, *gate);
    g_ptr_array_unref(jobs);

    pthread_mutex_lock(&settler->lock);
    settler->batches_settled++;
    pthread_cond_broadcast(&settler->settled);
    runtime_note_progress(runtime);
    return CREW_AGAIN;
}

struct settler *settler_new(struct runtime *runtime, const struct channel *channel,
                            settled_callback *on_settled, void *context)
{
    struct settler *settler = g_new(struct settler, 1);
    *settler = (struct settler){runtime, channel, on_settled, context,
                                .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free)};
    pthread_mutex_init(&settler->lock, NULL);
    condition_init(&settler->settled);
    struct trade trade = {"settler", settle_batch, (GDestroyNotify)gate_free, THREAD_LINGER};
    settler->crew = crew_new(trade, settler, &settler->lock);
    return settler;
}

void settler_join(struct settler *settler)
{
    pthread_mutex_lock(&settler->lock);
    settler->jobs_due = settler->up_due = 0;
    crew_join(settler->crew);
    pthread_mutex_unlock(&settler->lock);
}

void settler_free(struct settler *settler)
{
    crew_free(settler->crew);
    g_ptr_array_unref(settler->jobs);
    g_free(settler->reason);
    pthread_cond_destroy(&settler->settled);
    pthread_mutex_destroy(&settler->lock);
    g_free(settler);
}

static void set_jobs_due(struct settler *settler, instant due)
{
    settler->jobs_due = due;
    crew_wake(settler->crew, 1);
}

uint64_t settler_add(struct settler *settler, struct job *job)
{
    pthread_mutex_lock(&settler->lock);
    g_ptr_array_add(settler->jobs, job);
    settler->unsettled += job->was_attempted;
    if (settler->jobs->len == MOST_UNSETTLED / 2)
        set_jobs_due(settler, 0);
    else if (settler->jobs->len == 1)
        set_jobs_due(settler, clock_now() + BATCH_WAIT);
    uint64_t batch = settler->batches_taken + 1;
    pthread_mutex_unlock(&settler->lock);
    return batch;
}

void settler_report(struct settler *settler, enum health health, const char *reason,
                    wall_time accepted_at)
{
    pthread_mutex_lock(&settler->lock);
    if (health == HEALTH_DOWN) {
        g_free(settler->reason);
        settler->reason = g_strdup(reason);
        settler->is_down = true;
    }
    if (health == HEALTH_DOWN || !settler->is_up)
        crew_wake(settler->crew, 1);
    settler->is_up = health == HEALTH_UP;
    settler->accepted_at = accepted_at;
    pthread_mutex_unlock(&settler->lock);
}

void settler_flush(struct settler *settler)
{
    pthread_mutex_lock(&settler->lock);
    settler->up_due = 0;
    set_jobs_due(settler, 0);
    pthread_mutex_unlock(&settler->lock);
}

void settler_await(struct settler *settler, uint64_t batch)
{
    pthread_mutex_lock(&settler->lock);
    if (settler->batches_taken < batch)
        set_jobs_due(settler, 0);
    while (settler->batches_settled < batch)
        pthread_cond_wait(&settler->settled, &settler->lock);
    pthread_mutex_unlock(&settler->lock);
}

bool settler_allows_sends(struct settler *settler)
{
    return settler->unsettled < MOST_UNSETTLED;
}

bool settler_allows_claims(struct settler *settler)
{
    pthread_mutex_lock(&settler->lock);
    bool has_room = settler->jobs->len < MOST_UNSETTLED;
    pthread_mutex_unlock(&settler->lock);
    return has_room && !settler->is_failing;
}

bool settler_is_busy(struct settler *settler)
{
    pthread_mutex_lock(&settler->lock);
    bool is_busy = next_due(settler) < FOREVER || settler->batches_settled < settler->batches_taken;
    pthread_mutex_unlock(&settler->lock);
    return is_busy;
}

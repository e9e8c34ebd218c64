/* The settler writes outcomes to the ledger in batches, and keeps them for as long as it cannot. */
#include "pool_state.h"

#include "alertd/base/thread.h"
#include "alertd/message/payload.h"

/* How long an outcome may wait for others to share its commit. */
#define LINGER ((millis)10)
#define NEWS_EVERY ((millis)200)
#define PAUSE ((millis)200)

/* In a busy pool nearly every batch would say that the channel is up, so the ledger hears that only
 * now and then, and when the work runs out. */
static bool has_news(const struct pool *pool)
{
    return pool->health == HEALTH_DOWN ||
           (pool->health == HEALTH_UP && (pool_is_idle(pool) || clock_now() >= pool->news_at));
}

/* False once nothing more can come. */
static bool await_batch(struct pool *pool)
{
    while (pool->concluded->len == 0 && !has_news(pool)) {
        if (!pool->is_running && pool_is_idle(pool))
            return false;
        if (pool->runtime->is_once)
            latch_set(pool->runtime->progress);
        condition_wait(&pool->to_settler, &pool->lock, pool->health ? pool->news_at : FOREVER);
    }
    instant until = clock_now() + LINGER;
    while (!pool->is_urgent && pool->unsettled < MOST_UNSETTLED / 2 && !pool_is_idle(pool) &&
           condition_wait(&pool->to_settler, &pool->lock, until))
        continue;
    return true;
}

static char *health_event(const struct pool *pool, enum health health, const char *reason)
{
    const char *type = health == HEALTH_DOWN ? "channel.down" : "channel.up";
    if (health == HEALTH_NO_NEWS || !payload_is_wanted(pool->runtime->config, type))
        return NULL;
    json_t *fields = json_pack("{ss ss*}", "channel", pool->channel->name, "reason", reason);
    return payload_of_own_event(type, ledger_now(pool->runtime->ledger), 1, fields, NULL);
}

static void set_cannot_settle(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->cannot_settle = true;
    pthread_mutex_unlock(&pool->lock);
}

/* The workers need not wait for the keys and the log. */
static void make_room(struct pool *pool, const GPtrArray *jobs)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->unsettled >= MOST_UNSETTLED)
        pthread_cond_broadcast(&pool->to_workers);
    for (guint i = 0; i < jobs->len; i++)
        pool->unsettled -= ((const struct job *)jobs->pdata[i])->was_attempted;
    pthread_mutex_unlock(&pool->lock);
}

static void settle(struct pool *pool, const GPtrArray *jobs, struct health_report *report,
                   struct gate *gate)
{
    struct runtime *runtime = pool->runtime;
    for (;;) {
        watchdog_expect(runtime->watchdog, 0);
        if (jobs_settle(runtime, pool->channel, jobs, report, NULL)) {
            make_room(pool, jobs);
            jobs_publish(jobs, gate);
            break;
        }
        set_cannot_settle(pool);
        if (!deadline_sleep(deadline_after(PAUSE, runtime->quit))) {
            for (guint i = 0; i < jobs->len; i++)
                job_log(jobs->pdata[i], false);
            break;
        }
    }
    watchdog_rest(runtime->watchdog);
}

static struct health_report take_news(struct pool *pool)
{
    if (!has_news(pool))
        return (struct health_report){0};
    struct health_report report = {.accepted_at = pool->pacing.accepted_at, .health = pool->health};
    bool is_up_again = report.health == HEALTH_DOWN && pool->pacing.breaker == BREAKER_CLOSED;
    pool->health = is_up_again ? HEALTH_UP : HEALTH_NO_NEWS;
    pool->news_at = clock_now() + NEWS_EVERY;
    return report;
}

/* Tells the feeders of the deliveries that went back to the queue. */
static void expect_returns(struct pool *pool, const GPtrArray *jobs, bool has_woken_others)
{
    instant now = clock_now();
    bool has_returns = false;
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        struct next_step step = job->settlement.step;
        pool_count_bytes(pool, -(int64_t)job->event_size);
        if (step.is_final)
            continue;
        has_returns = true;
        feeder_notify(job->feeder, TIER_BIT(step.tier != TIER_FIRST ? step.tier : job->claim.tier));
        if (step.is_quick && pool->runtime->is_once)
            job->feeder->quick_until = MAX(job->feeder->quick_until, now + step.wait + 1);
    }
    if (has_woken_others || (has_returns && pool->handover_tiers))
        pool_notify_all(pool);
}

void *pool_run_settler(void *argument)
{
    struct pool *pool = argument;
    OWNED(gate) gate = gate_new(&pool->runtime->config->redis, pool->runtime->quit);
    pthread_mutex_lock(&pool->lock);
    while (await_batch(pool)) {
        g_autoptr(GPtrArray) jobs = pool->concluded;
        pool->concluded = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
        struct health_report report = take_news(pool);
        g_autofree char *reason =
            report.health == HEALTH_DOWN ? g_strdup(pool->last_failure) : NULL;
        pool->is_urgent = false;
        pool->is_settling = true;
        pool->taken_batches++;
        pthread_mutex_unlock(&pool->lock);

        g_autofree char *event = health_event(pool, report.health, reason);
        report.reason = reason;
        report.event = event;
        settle(pool, jobs, &report, gate);

        pthread_mutex_lock(&pool->lock);
        expect_returns(pool, jobs, report.has_woken_others);
        pool->is_settling = pool->cannot_settle = false;
        pool->settled_batches++;
        pthread_cond_broadcast(&pool->settled);
        pool_call_feeder(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A pool's life cycle, and how it learns of work. */
#include "pool_state.h"

#include "alertd/base/thread.h"

/* What a send is taken to last until some have been timed. */
#define FIRST_GUESS 250.0
/* A single run does not wait out a longer Retry-After. */
#define LONGEST_SINGLE_PAUSE MINUTE

static void feeder_free(void *feeder)
{
    g_free(((struct feeder *)feeder)->origin_name);
    g_free(feeder);
}

struct pool *pool_new(struct runtime *runtime, const struct channel *channel, GError **error)
{
    struct sender *sender = sender_new(runtime->config, channel, error);
    if (!sender)
        return NULL;
    struct pool *pool = g_new0(struct pool, 1);
    pool->runtime = runtime;
    pool->channel = channel;
    pool->sender = sender;
    pool->workers = g_new(pthread_t, channel->workers);
    pthread_mutex_init(&pool->lock, NULL);
    condition_init(&pool->to_feeders);
    condition_init(&pool->to_workers);
    condition_init(&pool->to_settler);
    condition_init(&pool->settled);
    pool->feeders = g_ptr_array_new_with_free_func(feeder_free);
    pool->first_tries.send_takes = pool->retries.send_takes = FIRST_GUESS;
    pool->concluded = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    return pool;
}

static void start_feeder(struct feeder *feeder)
{
    feeder->thread = thread_start("feeder", pool_run_feeder, feeder);
}

void pool_start(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_running = true;
    pool->settler = thread_start("settler", pool_run_settler, pool);
    for (unsigned i = 0; i < pool->channel->workers; i++)
        pool->workers[i] = thread_start("worker", pool_run_worker, pool);
    for (guint i = 0; i < pool->feeders->len; i++)
        start_feeder(pool->feeders->pdata[i]);
    pthread_mutex_unlock(&pool->lock);
}

void pool_retire(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->to_feeders);
    pthread_mutex_unlock(&pool->lock);
}

void pool_join(struct pool *pool)
{
    /* Once it has the lock, no feeder is being added, and `stop` keeps any more from being. */
    pool_retire(pool);
    for (guint i = 0; i < pool->feeders->len; i++)
        pthread_join(((struct feeder *)pool->feeders->pdata[i])->thread, NULL);

    pthread_mutex_lock(&pool->lock);
    pool->is_running = false;
    pthread_cond_broadcast(&pool->to_workers);
    pthread_cond_signal(&pool->to_settler);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->channel->workers; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_join(pool->settler, NULL);
}

void pool_free(struct pool *pool)
{
    g_free(pool->last_failure);
    g_ptr_array_unref(pool->concluded);
    g_ptr_array_unref(pool->feeders);
    pthread_cond_destroy(&pool->to_feeders);
    pthread_cond_destroy(&pool->to_workers);
    pthread_cond_destroy(&pool->to_settler);
    pthread_cond_destroy(&pool->settled);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->workers);
    sender_free(pool->sender);
    g_free(pool);
}

struct sender *pool_sender(const struct pool *pool)
{
    return pool->sender;
}

struct feeder *pool_feeder_for(struct pool *pool, const struct origin *origin)
{
    for (guint i = 0; i < pool->feeders->len; i++) {
        struct feeder *feeder = pool->feeders->pdata[i];
        if (g_str_equal(feeder->origin_name, origin->name))
            return feeder;
    }
    if (latch_is_set(pool->runtime->stop))
        return NULL;
    struct feeder *feeder = g_new(struct feeder, 1);
    *feeder = (struct feeder){.pool = pool, .origin = *origin};
    feeder->origin.name = feeder->origin_name = g_strdup(origin->name);
    g_ptr_array_add(pool->feeders, feeder);
    if (pool->is_running)
        start_feeder(feeder);
    return feeder;
}

void feeder_notify(struct feeder *feeder, unsigned tiers)
{
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        if (tiers & TIER_BIT(tier))
            feeder->turn.due[tier] = 0;
    feeder->pool->runtime->wakes++;
    pthread_cond_broadcast(&feeder->pool->to_feeders);
}

/* The fallback's, while it stands in for this one; else NULL. */
static struct pool *stand_in(const struct pool *pool)
{
    const struct channel *fallback = pool->channel->fallback;
    return fallback && pool->handover_tiers ? runtime_pool(pool->runtime, fallback) : NULL;
}

void pool_notify_origin(struct pool *pool, const struct origin *origin)
{
    for (; pool; pool = stand_in(pool)) {
        pthread_mutex_lock(&pool->lock);
        struct feeder *feeder = pool_feeder_for(pool, origin);
        if (feeder)
            feeder_notify(feeder, ALL_TIERS);
        pthread_mutex_unlock(&pool->lock);
    }
}

void pool_notify(struct pool *pool, const char *origin)
{
    struct origin found;
    if (origin_find(pool->runtime->config, origin, NULL, pool->channel, &found))
        pool_notify_origin(pool, &found);
}

void pool_notify_all(struct pool *pool)
{
    for (guint i = 0; i < pool->feeders->len; i++) {
        struct feeder *feeder = pool->feeders->pdata[i];
        feeder_notify(feeder, ALL_TIERS);
        pool_notify_origin(stand_in(pool), &feeder->origin);
    }
}

struct workload *pool_workload(struct pool *pool, const struct job *job)
{
    return job->claim.tier == TIER_FIRST ? &pool->first_tries : &pool->retries;
}

bool pool_is_idle(const struct pool *pool)
{
    return pool->first_tries.sending + pool->first_tries.ready.length + pool->retries.sending +
               pool->retries.ready.length ==
           0;
}

void pool_file(struct pool *pool, struct job *job)
{
    g_ptr_array_add(pool->concluded, job);
    pool->unsettled += job->was_attempted;
    if (job->is_probe) {
        pool->pacing.is_probing = false;
        pool_update_handover(pool);
    }
    if (pool->concluded->len == 1 || pool->unsettled == MOST_UNSETTLED / 2 || pool_is_idle(pool))
        pthread_cond_signal(&pool->to_settler);
}

/* The tiers whose work a single run waits for. */
static unsigned tiers_worth_waiting_for(const struct pool *pool, instant now)
{
    const struct pacing *pacing = &pool->pacing;
    bool has_given_up = pacing->throttled_until > now + LONGEST_SINGLE_PAUSE ||
                        pacing->breaker == BREAKER_REFUSING ||
                        (pacing->breaker && pacing->failed_probes >= pool->channel->retry.retries);
    return has_given_up ? pacing_passage(pacing, now).open : ALL_TIERS;
}

bool pool_is_done(struct pool *pool)
{
    instant now = clock_now();
    pthread_mutex_lock(&pool->lock);
    unsigned tiers = tiers_worth_waiting_for(pool, now);
    bool is_busy = !pool_is_idle(pool) || pool->concluded->len > 0 || pool->is_settling ||
                   pool->health != HEALTH_NO_NEWS || pacing_is_in_question(&pool->pacing);
    for (guint i = 0; i < pool->feeders->len; i++) {
        const struct feeder *feeder = pool->feeders->pdata[i];
        bool awaits_retry =
            feeder->quick_until && tiers == ALL_TIERS && now >= feeder->turn.paused_until;
        is_busy |=
            feeder->turn.is_claiming || turn_tiers(&feeder->turn, tiers, now) || awaits_retry;
    }
    pthread_mutex_unlock(&pool->lock);
    return !is_busy;
}

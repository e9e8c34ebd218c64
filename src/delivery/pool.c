#include "alertd/delivery/pool.h"

#include "alertd/base/crew.h"
#include "circuit.h"
#include "feeders.h"
#include "workload.h"

/* A single run does not wait out a longer Retry-After. */
#define LONGEST_SINGLE_PAUSE MINUTE

struct pool {
    struct runtime *runtime;
    const struct channel *channel;
    struct sender *sender;
    struct settler *settler;

    /* Guards the rest. It is taken before the fallback's lock, and before the settler's. */
    pthread_mutex_t lock;
    bool is_started;
    struct crew *claimers, *workers;
    struct feeders *feeders;
    struct circuit *circuit;
    struct workload workload;
    instant full_until; /* of the daily limit */
};

static void wake_claimers(struct pool *pool)
{
    if (pool->is_started)
        crew_wake(pool->claimers, feeders_threads_needed(pool->feeders));
}

static void wake_workers(struct pool *pool)
{
    if (workload_has_ready(&pool->workload))
        crew_wake(pool->workers, MIN(workload_size(&pool->workload), pool->channel->workers));
}

/* The fallback's, while it stands in for this one; else NULL. */
static struct pool *stand_in(const struct pool *pool)
{
    return circuit_handover(pool->circuit, 0) ? runtime_pool(pool->runtime, pool->channel->fallback)
                                              : NULL;
}

void pool_notify_origin(struct pool *pool, const struct origin *origin)
{
    for (; pool && !latch_is_set(pool->runtime->stop); pool = stand_in(pool)) {
        pthread_mutex_lock(&pool->lock);
        feeders_notify(pool->feeders, origin);
        pool->runtime->wakes++;
        wake_claimers(pool);
        pthread_mutex_unlock(&pool->lock);
    }
}

void pool_notify(struct pool *pool, const char *origin)
{
    struct origin found;
    if (origin_find(pool->runtime->config, origin, NULL, pool->channel, &found))
        pool_notify_origin(pool, &found);
}

/* Says that every origin may have work, here and for the fallback. */
static void notify_all(void *context)
{
    struct pool *pool = context;
    const struct origin *origin;
    for (unsigned i = 0; (origin = feeders_origin(pool->feeders, i)); i++) {
        feeders_notify(pool->feeders, origin);
        pool_notify_origin(stand_in(pool), origin);
    }
    pool->runtime->wakes++;
    wake_claimers(pool);
}

static uint64_t pass_to_settler(struct pool *pool, struct job *job)
{
    circuit_release(pool->circuit, job);
    uint64_t batch = settler_add(pool->settler, job);
    if (workload_size(&pool->workload) == 0)
        settler_flush(pool->settler);
    return batch;
}

static void on_settled(void *context, const GPtrArray *jobs, bool has_woken_others)
{
    struct pool *pool = context;
    bool has_returns = false;
    pthread_mutex_lock(&pool->lock);
    for (guint i = 0; i < jobs->len; i++)
        has_returns |= feeders_note_settled(pool->feeders, jobs->pdata[i]);
    if (has_woken_others || (has_returns && stand_in(pool)))
        notify_all(pool);
    pool->runtime->wakes += has_returns;
    wake_claimers(pool);
    wake_workers(pool);
    pthread_mutex_unlock(&pool->lock);
}

/* The tiers that are worth a claim now, and how much it may bring. */
static unsigned demand(struct pool *pool, instant now, struct claim_limits *limits,
                       instant *changes_at)
{
    struct passage passage = circuit_passage(pool->circuit, now);
    *changes_at = MIN(*changes_at, passage.changes_at);
    *limits = workload_demand(&pool->workload);
    unsigned tiers = (limits->first_tries ? TIER_BIT(TIER_FIRST) : 0) |
                     (limits->retries ? ALL_TIERS & ~TIER_BIT(TIER_FIRST) : 0);
    if (tiers & passage.probed) {
        limits->is_probe = !passage.open;
        limits->retries = MIN(limits->retries, 1);
        limits->total = passage.open ? limits->total : 1;
    }
    return settler_allows_claims(pool->settler) ? tiers & (passage.open | passage.probed) : 0;
}

/* Adds the tiers of `channel` that each channel down its chain of fallbacks passes on to this. */
static void add_queue(struct claim_scope *scope, const struct pool *pool,
                      const struct channel *channel, unsigned tiers, instant now)
{
    for (const struct channel *it = channel; tiers && it != pool->channel; it = it->fallback)
        tiers &= circuit_handover(runtime_pool(pool->runtime, it)->circuit, now);
    if (tiers && scope->queue_count < MOST_QUEUES) {
        scope->queues[scope->queue_count].name = channel->ledger_name;
        scope->queues[scope->queue_count++].tiers = tiers;
    }
}

static struct claim_scope scope_of(const struct pool *pool, unsigned tiers, instant now)
{
    const struct config *config = pool->runtime->config;
    struct claim_scope scope = {.carrier = pool->channel->ledger_name};
    add_queue(&scope, pool, pool->channel, tiers, now);
    for (size_t i = 0; now >= pool->full_until && i < config->channel_count; i++)
        if (&config->channels[i] != pool->channel)
            add_queue(&scope, pool, &config->channels[i], tiers, now);
    return scope;
}

static void hand_out(struct pool *pool, const GPtrArray *jobs, struct allowance allowance)
{
    pthread_mutex_lock(&pool->lock);
    circuit_pause(pool->circuit, allowance.next_at);
    pool->full_until = MAX(pool->full_until, allowance.full_until);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        circuit_admit(pool->circuit, job);
        if (job->is_concluded)
            pass_to_settler(pool, job);
        else
            workload_add(&pool->workload, job);
    }
    wake_workers(pool);
    pthread_mutex_unlock(&pool->lock);
}

/* A claimer's step: takes one feeder's turn. */
static instant claim_batch(void *owner, void **tool G_GNUC_UNUSED)
{
    struct pool *pool = owner;
    bool is_stopping = latch_is_set(pool->runtime->stop);
    instant now = is_stopping ? FOREVER : clock_now();
    instant changes_at = FOREVER;
    for (struct job *job; (job = workload_take_stale(&pool->workload, now, &changes_at));) {
        job_hand_back(job);
        pass_to_settler(pool, job);
    }
    if (is_stopping)
        return FOREVER;
    struct claim_limits limits;
    unsigned tiers = demand(pool, now, &limits, &changes_at);
    struct feeder *feeder = feeders_next(pool->feeders, tiers, now, &changes_at);
    if (!feeder)
        return changes_at;
    struct claim_scope scope = scope_of(pool, tiers, now);
    feeder_begin(feeder, &scope, limits, now);
    wake_claimers(pool);
    pthread_mutex_unlock(&pool->lock);

    watchdog_expect(pool->runtime->watchdog, 0);
    struct allowance allowance;
    g_autoptr(GPtrArray) jobs = feeder_claim(feeder, &allowance);
    hand_out(pool, jobs, allowance);
    feeder_look_ahead(feeder);
    watchdog_rest(pool->runtime->watchdog);

    pthread_mutex_lock(&pool->lock);
    feeder_end(feeder);
    runtime_note_progress(pool->runtime);
    return CREW_AGAIN;
}

static void attempt(struct pool *pool, struct job *job, void **connection)
{
    pthread_mutex_unlock(&pool->lock);
    if (!*connection)
        *connection = connection_new(pool->sender);
    watchdog_expect(pool->runtime->watchdog, pool->channel->timeout);
    job_send(job, *connection);
    watchdog_rest(pool->runtime->watchdog);
    pthread_mutex_lock(&pool->lock);
    if (job->was_attempted) {
        workload_time(&pool->workload, job);
        circuit_note_attempt(pool->circuit, job);
        job_conclude(job, circuit_pacing(pool->circuit));
    }
}

/* A worker's step: sends one job, over a connection of its own. */
static instant send_job(void *owner, void **connection)
{
    struct pool *pool = owner;
    struct job *job = settler_allows_sends(pool->settler) ? workload_take(&pool->workload) : NULL;
    if (!job)
        return FOREVER;
    bool may_go = circuit_lets_through(pool->circuit, job);
    if (may_go)
        attempt(pool, job, connection);
    else
        job_hand_back(job);

    enum tier tier = job->claim.tier;
    bool must_await_ledger = may_go && job_must_commit_before_send(job);
    uint64_t batch = pass_to_settler(pool, job);
    if (must_await_ledger) {
        pthread_mutex_unlock(&pool->lock);
        settler_await(pool->settler, batch);
        pthread_mutex_lock(&pool->lock);
    }
    workload_finish(&pool->workload, tier);
    if (workload_size(&pool->workload) == 0) {
        settler_flush(pool->settler);
        runtime_note_progress(pool->runtime);
    }

    instant now = clock_now();
    instant changes_at = FOREVER;
    struct claim_limits limits;
    unsigned tiers = demand(pool, now, &limits, &changes_at);
    if (tiers && feeders_next(pool->feeders, tiers, now, &changes_at))
        wake_claimers(pool);
    return CREW_AGAIN;
}

void pool_follow_clock(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    circuit_follow_clock(pool->circuit, ledger_now(pool->runtime->ledger));
    pthread_mutex_unlock(&pool->lock);
}

millis pool_longest_lease(const struct config *config)
{
    millis send = 0, read = 0;
    for (size_t i = 0; i < config->channel_count; i++)
        send = MAX(send, config->channels[i].timeout);
    for (size_t i = 0; i < config->rule_count; i++)
        read = MAX(read, config->rules[i].query_timeout);
    return job_lease(send, read);
}

void pool_beat(struct pool *pool, wall_time accepted_at, wall_time retried_at)
{
    pthread_mutex_lock(&pool->lock);
    bool has_first_tries = workload_has_first_tries(&pool->workload) ||
                           feeders_have_work(pool->feeders, TIER_BIT(TIER_FIRST), clock_now());
    circuit_beat(pool->circuit, accepted_at, retried_at, has_first_tries);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_is_done(struct pool *pool)
{
    instant now = clock_now();
    pthread_mutex_lock(&pool->lock);
    const struct pacing *pacing = circuit_pacing(pool->circuit);
    bool has_given_up = pacing->throttled_until > now + LONGEST_SINGLE_PAUSE ||
                        pacing->breaker == BREAKER_REFUSING ||
                        (pacing->breaker && pacing->failed_probes >= pool->channel->retry.retries);
    unsigned tiers = has_given_up ? pacing_passage(pacing, now).open : ALL_TIERS;
    bool is_busy = workload_size(&pool->workload) > 0 || settler_is_busy(pool->settler) ||
                   pacing_is_in_question(pacing) || feeders_are_busy(pool->feeders, tiers, now);
    pthread_mutex_unlock(&pool->lock);
    return !is_busy;
}

struct pool *pool_new(struct runtime *runtime, const struct channel *channel, GError **error)
{
    struct sender *sender = sender_new(runtime->config, channel, error);
    if (!sender)
        return NULL;
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){runtime, channel, sender, .workload = workload_of(channel)};
    pthread_mutex_init(&pool->lock, NULL);
    struct trade claimer = {"claimer", claim_batch, NULL, THREAD_LINGER};
    struct trade worker = {"worker", send_job, (GDestroyNotify)connection_free, THREAD_LINGER};
    pool->claimers = crew_new(claimer, pool, &pool->lock);
    pool->workers = crew_new(worker, pool, &pool->lock);
    pool->feeders = feeders_new(runtime, channel);
    pool->settler = settler_new(runtime, channel, on_settled, pool);
    pool->circuit = circuit_new(channel, pool->settler, notify_all, pool);
    return pool;
}

void pool_start(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_started = true;
    wake_claimers(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_retire(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    wake_claimers(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_join(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    crew_join(pool->claimers);
    crew_join(pool->workers);
    pthread_mutex_unlock(&pool->lock);
    settler_join(pool->settler);
}

void pool_free(struct pool *pool)
{
    circuit_free(pool->circuit);
    settler_free(pool->settler);
    feeders_free(pool->feeders);
    crew_free(pool->workers);
    crew_free(pool->claimers);
    pthread_mutex_destroy(&pool->lock);
    sender_free(pool->sender);
    g_free(pool);
}

struct sender *pool_sender(const struct pool *pool)
{
    return pool->sender;
}

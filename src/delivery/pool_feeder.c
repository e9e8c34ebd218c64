/* A feeder claims one origin's deliveries whenever it is its turn and the workers can use them. */
#include "pool_state.h"

#include "alertd/base/thread.h"

/* What is due but was not claimed is locked by another daemon for a moment. */
#define SHORTEST_WAIT ((millis)5)
#define PAUSE_AFTER_FAILED_READ SECOND
/* How long a delivery that comes back to the queue may lie behind the bookmark. */
#define BOOKMARK_LIFE SECOND

/* Finished deliveries stay at the head of the queue's index until they are vacuumed, which any old
 * transaction puts off. So a claim that follows a full one starts where that one did. */
struct bookmark {
    wall_time since; /* 0 for the head */
    instant expires_at;
};

/* The tiers of `channel` that every channel down its chain of fallbacks passes on to this pool. */
static unsigned tiers_handed_over(const struct pool *pool, const struct channel *channel,
                                  instant now)
{
    unsigned tiers = ALL_TIERS;
    for (; tiers && channel != pool->channel; channel = channel->fallback) {
        const struct pool *other = runtime_pool(pool->runtime, channel);
        tiers &= channel->fallback && now < other->handover_until ? other->handover_tiers : 0;
    }
    return tiers;
}

static void add_queue(struct claim_scope *scope, const struct channel *channel, unsigned tiers)
{
    if (tiers && scope->queue_count < MOST_QUEUES) {
        scope->queues[scope->queue_count].name = channel->ledger_name;
        scope->queues[scope->queue_count++].tiers = tiers;
    }
}

static struct claim_scope scope_of(const struct feeder *feeder, unsigned tiers, instant now)
{
    const struct pool *pool = feeder->pool;
    const struct config *config = pool->runtime->config;
    struct claim_scope scope = {pool->channel->ledger_name, .origin = feeder->origin_name};
    add_queue(&scope, pool->channel, tiers);
    for (size_t i = 0; now >= pool->full_until && i < config->channel_count; i++) {
        const struct channel *other = &config->channels[i];
        if (other != pool->channel)
            add_queue(&scope, other, tiers & tiers_handed_over(pool, other, now));
    }
    return scope;
}

/* Moves the bookmark. Returns the tiers that may have more, since the claim was cut short. */
static unsigned review_claim(const GPtrArray *jobs, const struct claim_limits *limits,
                             struct bookmark *bookmark)
{
    unsigned first_tries = 0;
    size_t bytes = 0;
    wall_time earliest = FOREVER;
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        bytes += job->event_size;
        if (job->claim.tier == TIER_FIRST) {
            first_tries++;
            earliest = MIN(earliest, job->claim.due_at);
        }
    }
    unsigned full = (first_tries == limits->first_tries ? TIER_BIT(TIER_FIRST) : 0) |
                    (jobs->len - first_tries == limits->retries ? ~TIER_BIT(TIER_FIRST) : 0);
    if (jobs->len == limits->total || (int64_t)bytes >= limits->bytes)
        full = ALL_TIERS;
    if (!(full & TIER_BIT(TIER_FIRST)))
        bookmark->since = 0;
    else if (first_tries > 0 && !limits->is_probe)
        bookmark->since = earliest;
    return full;
}

void pool_hand_out(struct feeder *feeder, const GPtrArray *jobs)
{
    struct pool *pool = feeder->pool;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        job->feeder = feeder;
        pool_count_bytes(pool, (int64_t)job->event_size);
        pool_note_acceptance(pool, job->claim.accepted_at);
        if (job->is_concluded) {
            pool_file(pool, job);
            continue;
        }
        if (pool->pacing.breaker &&
            pacing_passage(&pool->pacing, clock_now()).probed & TIER_BIT(job->claim.tier)) {
            job->is_probe = pool->pacing.is_probing = true;
            pool_update_handover(pool);
        }
        g_queue_push_tail(&pool_workload(pool, job)->ready, job);
        pthread_cond_signal(&pool->to_workers);
    }
}

/* Claims and hands out, without the lock meanwhile. Returns the tiers that it has emptied. */
static unsigned claim(struct feeder *feeder, struct claim_request *request, unsigned tiers,
                      struct bookmark *bookmark)
{
    struct pool *pool = feeder->pool;
    pthread_mutex_unlock(&pool->lock);
    g_autoptr(GPtrArray) jobs = jobs_claim(pool->runtime, request, NULL);
    unsigned emptied = jobs ? tiers & ~review_claim(jobs, &request->limits, bookmark) : 0;
    /* After an outage, outcomes in hand get to the ledger before anyone takes their claims. */
    struct allowance allowance = {.next_at = clock_now() + 2 * PAUSE_AFTER_FAILURE};
    if (jobs)
        allowance = jobs_permit(jobs, SLOT_HORIZON);
    pthread_mutex_lock(&pool->lock);

    pool->paused_until = MAX(pool->paused_until, allowance.next_at);
    pool->full_until = MAX(pool->full_until, allowance.full_until);
    if (request->read_failed)
        feeder->turn.paused_until = clock_now() + PAUSE_AFTER_FAILED_READ;
    if (jobs)
        pool_hand_out(feeder, jobs);
    return emptied;
}

/* Asks, without the lock meanwhile, when these tiers will have work again. */
static void ask_next_due(struct feeder *feeder, unsigned tiers, millis waits[TIER_COUNT])
{
    struct pool *pool = feeder->pool;
    struct claim_scope scope = scope_of(feeder, tiers, clock_now());
    pthread_mutex_unlock(&pool->lock);
    bool is_known = ledger_next_due(pool->runtime->ledger, &scope, waits, NULL);
    pthread_mutex_lock(&pool->lock);
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        waits[tier] = is_known && tiers & TIER_BIT(tier) ? MAX(waits[tier], SHORTEST_WAIT) : 0;
}

static void feed(struct feeder *feeder, struct claim_request *request, unsigned tiers,
                 struct bookmark *bookmark)
{
    struct pool *pool = feeder->pool;
    struct turn *turn = &feeder->turn;
    instant began = turn->began;
    if (began >= bookmark->expires_at)
        *bookmark = (struct bookmark){.expires_at = began + BOOKMARK_LIFE};
    request->limits.since = bookmark->since;
    request->scope = scope_of(feeder, tiers, began);
    /* News that comes while the ledger is being asked brings these forward again. */
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        if (tiers & TIER_BIT(tier))
            turn->due[tier] = FOREVER;

    watchdog_expect(pool->runtime->watchdog, 0);
    millis waits[TIER_COUNT] = {0};
    unsigned emptied = claim(feeder, request, tiers, bookmark);
    if (emptied)
        ask_next_due(feeder, emptied, waits);
    watchdog_rest(pool->runtime->watchdog);

    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        if (tiers & TIER_BIT(tier))
            turn->due[tier] = MIN(turn->due[tier], clock_now() + waits[tier]);
    /* A single run ends only after a claim that began once its last quick retry was due. */
    if (began >= feeder->quick_until)
        feeder->quick_until = 0;
    for (enum tier tier = TIER_DISPUTED; feeder->quick_until && tier < TIER_COUNT; tier++)
        turn->due[tier] = MIN(turn->due[tier], feeder->quick_until);
}

/* Returns when the oldest of those that remain goes stale. */
static instant hand_back_stale(struct pool *pool, GQueue *ready, instant now)
{
    struct job *job;
    while ((job = g_queue_peek_head(ready)) && now >= job->read_at + JOB_FRESHNESS) {
        job_hand_back(job);
        pool_file(pool, g_queue_pop_head(ready));
    }
    return job ? job->read_at + JOB_FRESHNESS : FOREVER;
}

static instant hand_back_all_stale(struct pool *pool, instant now)
{
    instant first = hand_back_stale(pool, &pool->first_tries.ready, now);
    instant second = hand_back_stale(pool, &pool->retries.ready, now);
    return MIN(first, second);
}

void *pool_run_feeder(void *argument)
{
    struct feeder *feeder = argument;
    struct pool *pool = feeder->pool;
    struct claim_request request = {.carrier = pool->channel, .origin = &feeder->origin};
    struct bookmark bookmark = {0};
    pthread_mutex_lock(&pool->lock);
    while (!latch_is_set(pool->runtime->stop)) {
        instant now = clock_now();
        instant wake_at = hand_back_all_stale(pool, now);
        unsigned tiers;
        request.limits = pool_demand(pool, now, &tiers, &wake_at);
        struct turn *const *turns = (struct turn *const *)pool->feeders->pdata;
        if (turns_next(turns, pool->feeders->len, tiers, now, &wake_at) != &feeder->turn) {
            condition_wait(&pool->to_feeders, &pool->lock, wake_at);
            continue;
        }
        turns_begin(turns, pool->feeders->len, &feeder->turn, now);
        pthread_cond_broadcast(&pool->to_feeders);
        feed(feeder, &request, turn_tiers(&feeder->turn, tiers, now), &bookmark);
        feeder->turn.is_claiming = false;
        pthread_cond_broadcast(&pool->to_feeders);
        if (pool->runtime->is_once)
            latch_set(pool->runtime->progress);
    }
    hand_back_all_stale(pool, FOREVER);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

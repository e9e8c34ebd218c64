#include "feeders.h"

#include "alertd/delivery/turns.h"
#include "workload.h"

/* What is due but was not claimed is locked by another daemon for a moment. */
#define SHORTEST_WAIT ((millis)5)
#define PAUSE_AFTER_FAILED_READ SECOND
/* How long a delivery that comes back to the queue may lie behind the bookmark. */
#define BOOKMARK_LIFE SECOND
/* No more events are claimed while the channel's jobs hold this much of their text. */
#define MOST_EVENT_BYTES ((int64_t)2 * 1024 * 1024)

struct feeder {
    struct turn turn; /* first, so that a turn leads to its feeder */
    struct feeders *feeders;
    struct origin origin;
    instant quick_until; /* when the last of its quick retries is due, or 0 */

    /* For the thread that has its turn. */
    struct claim_request request;
    unsigned tiers, emptied;
    millis waits[TIER_COUNT];
    /* Finished deliveries stay at the head of the queue's index until they are vacuumed, which any
     * old transaction puts off. So a claim that follows a full one starts where that one did. */
    wall_time bookmark; /* 0 for the head */
    instant bookmark_expires;
};

struct feeders {
    struct runtime *runtime;
    const struct channel *carrier;
    GPtrArray *each; /* made when its origin first has work */
    GStringChunk *names;
    unsigned claiming;
    _Atomic int64_t event_bytes;
};

struct feeders *feeders_new(struct runtime *runtime, const struct channel *carrier)
{
    struct feeders *feeders = g_new(struct feeders, 1);
    *feeders = (struct feeders){runtime, carrier, g_ptr_array_new_with_free_func(g_free),
                                .names = g_string_chunk_new(256)};
    return feeders;
}

void feeders_free(struct feeders *feeders)
{
    g_ptr_array_unref(feeders->each);
    g_string_chunk_free(feeders->names);
    g_free(feeders);
}

static struct feeder *feeder_for(struct feeders *feeders, const struct origin *origin)
{
    for (guint i = 0; i < feeders->each->len; i++)
        if (g_str_equal(feeders_origin(feeders, i)->name, origin->name))
            return feeders->each->pdata[i];
    struct feeder *feeder = g_new(struct feeder, 1);
    *feeder = (struct feeder){.feeders = feeders,
                              .origin = *origin,
                              .request = {.carrier = feeders->carrier, .origin = &feeder->origin}};
    feeder->origin.name = g_string_chunk_insert(feeders->names, origin->name);
    g_ptr_array_add(feeders->each, feeder);
    return feeder;
}

static void set_due(struct feeder *feeder, unsigned tiers, instant due)
{
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        if (tiers & TIER_BIT(tier))
            feeder->turn.due[tier] = due;
}

void feeders_notify(struct feeders *feeders, const struct origin *origin)
{
    set_due(feeder_for(feeders, origin), ALL_TIERS, 0);
}

const struct origin *feeders_origin(const struct feeders *feeders, unsigned index)
{
    return index < feeders->each->len ? &((struct feeder *)feeders->each->pdata[index])->origin
                                      : NULL;
}

bool feeders_note_settled(struct feeders *feeders, const struct job *job)
{
    struct next_step step = job->settlement.step;
    feeders->event_bytes -= (int64_t)job->event_size;
    if (step.is_final)
        return false;
    struct feeder *feeder = feeder_for(feeders, &job->origin);
    set_due(feeder, TIER_BIT(step.tier != TIER_FIRST ? step.tier : job->claim.tier), 0);
    if (step.is_quick && feeders->runtime->is_once)
        feeder->quick_until = MAX(feeder->quick_until, clock_now() + step.wait + 1);
    return true;
}

bool feeders_have_work(const struct feeders *feeders, unsigned tiers, instant now)
{
    for (guint i = 0; i < feeders->each->len; i++)
        if (turn_tiers(feeders->each->pdata[i], tiers, now))
            return true;
    return false;
}

bool feeders_are_busy(const struct feeders *feeders, unsigned tiers, instant now)
{
    for (guint i = 0; tiers == ALL_TIERS && i < feeders->each->len; i++) {
        const struct feeder *feeder = feeders->each->pdata[i];
        if (feeder->quick_until && now >= feeder->turn.paused_until)
            return true;
    }
    return feeders->claiming > 0 || feeders_have_work(feeders, tiers, now);
}

unsigned feeders_threads_needed(const struct feeders *feeders)
{
    return MIN(feeders->claiming + 1, feeders->each->len);
}

struct feeder *feeders_next(struct feeders *feeders, unsigned tiers, instant now,
                            instant *changes_at)
{
    for (guint i = 0; i < feeders->each->len; i++) {
        struct feeder *feeder = feeders->each->pdata[i];
        feeder->turn.is_held = !feeder->origin.rule && feeders->event_bytes >= MOST_EVENT_BYTES;
    }
    return (struct feeder *)turns_next((struct turn *const *)feeders->each->pdata,
                                       feeders->each->len, tiers, now, changes_at);
}

/* Narrows the scope to these tiers. Returns those of them that it has. */
static unsigned narrow(struct claim_scope *scope, unsigned tiers)
{
    struct claim_scope whole = *scope;
    scope->queue_count = 0;
    for (size_t i = 0; i < whole.queue_count; i++)
        if ((whole.queues[i].tiers &= tiers))
            scope->queues[scope->queue_count++] = whole.queues[i];
    return whole.queues[0].tiers;
}

void feeder_begin(struct feeder *feeder, const struct claim_scope *scope,
                  struct claim_limits limits, instant now)
{
    struct feeders *feeders = feeder->feeders;
    turns_begin((struct turn *const *)feeders->each->pdata, feeders->each->len, &feeder->turn, now);
    feeders->claiming++;
    if (now >= feeder->bookmark_expires) {
        feeder->bookmark = 0;
        feeder->bookmark_expires = now + BOOKMARK_LIFE;
    }
    limits.since = feeder->bookmark;
    limits.bytes = MAX(MOST_EVENT_BYTES - feeders->event_bytes, 1);
    feeder->request.limits = limits;
    feeder->request.scope = *scope;
    feeder->request.scope.origin = feeder->origin.name;
    feeder->tiers = narrow(&feeder->request.scope, turn_tiers(&feeder->turn, ALL_TIERS, now));
    /* News that comes while the ledger is being asked brings these forward again. */
    set_due(feeder, feeder->tiers, FOREVER);
}

/* Moves the bookmark. Returns the tiers that may have more, since the claim was cut short. */
static unsigned review_claim(struct feeder *feeder, const GPtrArray *jobs)
{
    const struct claim_limits *limits = &feeder->request.limits;
    unsigned first_tries = 0;
    int64_t bytes = 0;
    wall_time earliest = FOREVER;
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        bytes += (int64_t)job->event_size;
        if (job->claim.tier == TIER_FIRST) {
            first_tries++;
            earliest = MIN(earliest, job->claim.due_at);
        }
    }
    feeder->feeders->event_bytes += bytes;
    unsigned full = (first_tries == limits->first_tries ? TIER_BIT(TIER_FIRST) : 0) |
                    (jobs->len - first_tries == limits->retries ? ~TIER_BIT(TIER_FIRST) : 0);
    if (jobs->len == limits->total || bytes >= limits->bytes)
        full = ALL_TIERS;
    if (!(full & TIER_BIT(TIER_FIRST)))
        feeder->bookmark = 0;
    else if (first_tries > 0 && !limits->is_probe)
        feeder->bookmark = earliest;
    return full;
}

GPtrArray *feeder_claim(struct feeder *feeder, struct allowance *allowance)
{
    GPtrArray *jobs = jobs_claim(feeder->feeders->runtime, &feeder->request, NULL);
    feeder->emptied = jobs ? feeder->tiers & ~review_claim(feeder, jobs) : 0;
    /* After an outage, outcomes in hand get to the ledger before anyone takes their claims. */
    *allowance = jobs ? jobs_permit(jobs, SLOT_HORIZON)
                      : (struct allowance){.next_at = clock_now() + 2 * PAUSE_AFTER_FAILURE};
    return jobs ? jobs : g_ptr_array_new();
}

void feeder_look_ahead(struct feeder *feeder)
{
    struct claim_scope *scope = &feeder->request.scope;
    if (narrow(scope, feeder->emptied) &&
        !ledger_next_due(feeder->feeders->runtime->ledger, scope, feeder->waits, NULL))
        feeder->emptied = 0;
}

void feeder_end(struct feeder *feeder)
{
    struct turn *turn = &feeder->turn;
    instant now = clock_now();
    /* A single run ends only after a claim that began once its last quick retry was due. */
    if (turn->began >= feeder->quick_until)
        feeder->quick_until = 0;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        millis wait =
            feeder->emptied & TIER_BIT(tier) ? MAX(feeder->waits[tier], SHORTEST_WAIT) : 0;
        if (feeder->tiers & TIER_BIT(tier))
            turn->due[tier] = MIN(turn->due[tier], now + wait);
        if (feeder->quick_until && tier != TIER_FIRST)
            turn->due[tier] = MIN(turn->due[tier], feeder->quick_until);
    }
    if (feeder->request.read_failed)
        turn->paused_until = now + PAUSE_AFTER_FAILED_READ;
    turn->is_claiming = false;
    feeder->feeders->claiming--;
}

#include "dispatch.h"

#include "alertd/base/outage.h"

#define RENEW_EVERY (2 * SECOND)

struct dispatcher {
    struct routing routing;
    struct event_queue *queue; /* outlasts `stop`: a batch that is recorded is worth finishing */
    struct detours *detours;
    GPtrArray *detached; /* the parts that are batches of their own in Redis; borrowed */
    instant renew_at;
};

/* The events of one batch that go to one detour. */
struct share {
    struct detour *detour;
    struct event_batch *part;
    struct inbound *inbounds;
    size_t indexes[]; /* of each in the whole batch */
};

static void share_free(struct share *share)
{
    inbounds_clear(share->inbounds, share->part->count);
    g_free(share->inbounds);
    event_batch_free(share->part);
    g_free(share);
}
DEFINE_OWNED(share)

static struct inbound *inbounds_of(const struct event_batch *batch)
{
    struct inbound *inbounds = g_new0(struct inbound, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct queued_event *event = &batch->events[i];
        inbounds[i] = (struct inbound){event->text, event->length, .place = event->place};
    }
    return inbounds;
}

static bool route_patiently(const struct routing *routing, struct inbound *inbounds, size_t count)
{
    instant stalled_at = clock_now() + routing->runtime->config->stall_after;
    do {
        g_autoptr(GError) error = NULL;
        if (router_route(routing, inbounds, count, &error))
            return true;
        inbounds_clear(inbounds, count);
        if (clock_now() > stalled_at && error->code != ERROR_STOPPED)
            outage_report("events", NULL, error->message, "events wait");
    } while (runtime_pause(routing->runtime, PAUSE_AFTER_FAILURE));
    return false;
}

static bool finish(struct dispatcher *dispatcher, struct event_batch *batch,
                   const struct inbound *inbounds, const GPtrArray *parts, GError **error)
{
    for (size_t i = 0; i < batch->count; i++) {
        batch->events[i].dead_reason = g_strdup(inbounds[i].refusal);
        batch->events[i].is_postponed |= inbounds[i].postponement != NULL;
    }
    if (!event_queue_finish(dispatcher->queue, batch, parts, error))
        return false;
    for (size_t i = 0; i < batch->count; i++)
        inbound_log(&inbounds[i]);
    return true;
}

static struct share *share_new(struct detour *detour, const struct event_batch *batch)
{
    struct share *share = g_malloc0(sizeof *share + batch->count * sizeof(size_t));
    share->detour = detour;
    share->part = event_batch_new_part(batch);
    return share;
}

/* Puts each event that needs a query into its detour's share, or else postpones it. */
static GPtrArray *share_out(struct detours *detours, struct event_batch *batch,
                            const struct inbound *inbounds, bool have_waited)
{
    GPtrArray *shares = g_ptr_array_new();
    g_autoptr(GHashTable) by_detour = g_hash_table_new(NULL, NULL); /* NULL if it admits none */
    for (size_t i = 0; i < batch->count; i++) {
        if (!inbounds[i].rules)
            continue;
        struct detour *detour = detours_get(detours, inbounds[i].rules);
        struct share *share = g_hash_table_lookup(by_detour, detour);
        if (!g_hash_table_contains(by_detour, detour) && detour_admits(detour, have_waited)) {
            share = share_new(detour, batch);
            g_ptr_array_add(shares, share);
        }
        g_hash_table_insert(by_detour, detour, share);
        if (share) {
            share->indexes[share->part->count] = i;
            event_batch_add_copy(share->part, &batch->events[i]);
        }
        batch->events[i].is_postponed = !share;
    }
    return shares;
}

/* Moves the outcomes into the whole batch, which keeps the dead list and the log in order. */
static void merge(struct share *share, struct inbound *inbounds)
{
    for (size_t i = 0; i < share->part->count; i++) {
        struct inbound deferred = inbounds[share->indexes[i]];
        inbounds[share->indexes[i]] = share->inbounds[i];
        inbounds[share->indexes[i]].text = deferred.text;
        inbounds[share->indexes[i]].place = deferred.place;
        share->inbounds[i] = deferred;
    }
    share_free(share);
}

/* Returns the parts that are still being routed. */
static GPtrArray *run_detours(const GPtrArray *shares, struct inbound *inbounds)
{
    for (guint i = 0; i < shares->len; i++) {
        struct share *share = shares->pdata[i];
        share->inbounds = inbounds_of(share->part);
        detour_start(share->detour, share->inbounds, share->part->count, share);
    }
    GPtrArray *parts = g_ptr_array_new();
    for (guint i = 0; i < shares->len; i++) {
        struct share *share = shares->pdata[i];
        if (detour_await(share->detour))
            merge(share, inbounds);
        else
            g_ptr_array_add(parts, share->part);
    }
    return parts;
}

bool dispatcher_route(struct dispatcher *dispatcher, struct event_batch *batch, bool have_waited,
                      GError **error)
{
    g_autofree struct inbound *inbounds = inbounds_of(batch);
    if (!route_patiently(&dispatcher->routing, inbounds, batch->count))
        return error_set(error, ERROR_STOPPED, "shutting down");
    g_autoptr(GPtrArray) shares = share_out(dispatcher->detours, batch, inbounds, have_waited);
    g_autoptr(GPtrArray) parts = run_detours(shares, inbounds);
    g_ptr_array_extend(dispatcher->detached, parts, NULL, NULL);
    bool is_finished = finish(dispatcher, batch, inbounds, parts, error);
    inbounds_clear(inbounds, batch->count);
    return is_finished;
}

/* Takes over `ended`. */
static bool finish_share(struct dispatcher *dispatcher, struct share *ended, GError **error)
{
    OWNED(share) share = ended;
    g_ptr_array_remove(dispatcher->detached, share->part);
    return finish(dispatcher, share->part, share->inbounds, NULL, error);
}

bool dispatcher_tend(struct dispatcher *dispatcher, GError **error)
{
    for (struct share *share; (share = detours_collect(dispatcher->detours));)
        if (!finish_share(dispatcher, share, error))
            return false;
    if (clock_now() < dispatcher->renew_at)
        return true;
    /* A full Redis refuses this. The batch may then be routed twice, and is recorded once. */
    for (guint i = 0; i < dispatcher->detached->len; i++) {
        const struct event_batch *part = dispatcher->detached->pdata[i];
        event_queue_renew(dispatcher->queue, part->name, NULL);
    }
    dispatcher->renew_at = clock_now() + RENEW_EVERY;
    return true;
}

struct dispatcher *dispatcher_new(struct runtime *runtime, struct detours *detours)
{
    const struct config *config = runtime->config;
    struct dispatcher *dispatcher = g_new0(struct dispatcher, 1);
    dispatcher->routing = routing_deferred(runtime);
    dispatcher->queue = event_queue_new(runtime->prefix, config->events.list, runtime->quit);
    dispatcher->detours = detours;
    dispatcher->detached = g_ptr_array_new();
    return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    for (struct share *share; (share = detours_join(dispatcher->detours));)
        finish_share(dispatcher, share, NULL);
    g_ptr_array_unref(dispatcher->detached);
    event_queue_free(dispatcher->queue);
    g_free(dispatcher);
}

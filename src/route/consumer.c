/* Takes turns between the list and its postponed events, which are offered to their detours again
 * in rounds. */
#include "consumer.h"

#include "alertd/base/outage.h"
#include "backlog.h"
#include "dispatch.h"

#define IDLE_WAIT (3 * SECOND)
/* While detours need watching. */
#define BUSY_WAIT ((millis)200)
/* The pause after a round, in multiples of its work, so that a long list costs a fifth of a core.
 */
#define REST_PER_WORK 4

struct consumer {
    struct runtime *runtime;
    struct event_queue *queue;
    struct dispatcher *dispatcher;
    struct detours *detours;

    struct backlog backlog;
    instant count_at;
    bool left_a_batch; /* one could not be finished, and is still in Redis */

    int64_t round_left; /* the postponed events still to be offered */
    millis round_work;
    instant round_at;
};

static void report_redis(const struct consumer *consumer, const GError *error)
{
    if (error && error->code != ERROR_STOPPED)
        outage_report("redis", "events", error->message, "events wait");
    else if (!error && !consumer->left_a_batch)
        outage_end("redis", "events");
}

static bool dispatch(struct consumer *consumer, struct event_batch *batch, bool have_waited,
                     GError **error)
{
    if (batch->count == 0)
        return true;
    consumer->left_a_batch = !dispatcher_route(consumer->dispatcher, batch, have_waited, error);
    return !consumer->left_a_batch;
}

static bool tend_detours(struct consumer *consumer, GError **error)
{
    bool is_tended = dispatcher_tend(consumer->dispatcher, error);
    consumer->left_a_batch |= !is_tended;
    return is_tended;
}

static bool take_fresh(struct consumer *consumer, millis wait, GError **error)
{
    OWNED(event_batch) batch = event_queue_take(consumer->queue, wait, error);
    return batch && dispatch(consumer, batch, false, error);
}

static void end_round(struct consumer *consumer)
{
    detours_end_round(consumer->detours);
    consumer->round_at = clock_now() + MIN(REST_PER_WORK * consumer->round_work, IDLE_WAIT);
    consumer->round_left = consumer->round_work = 0;
}

static bool continue_round(struct consumer *consumer, GError **error)
{
    if (consumer->round_left == 0)
        return true;
    instant began = clock_now();
    OWNED(event_batch) batch = event_queue_take_postponed(consumer->queue, error);
    if (!batch || !dispatch(consumer, batch, true, error))
        return false;
    consumer->round_work += clock_now() - began;
    consumer->round_left -= (int64_t)batch->count;
    if (batch->count == 0 || consumer->round_left <= 0)
        end_round(consumer);
    return true;
}

static void watch_backlog(struct consumer *consumer, const struct event_counts *counts)
{
    millis wait = backlog_observe(&consumer->backlog, counts->fresh, counts->taken, clock_now());
    if (wait <= consumer->runtime->config->stall_after) {
        outage_end("events", NULL);
        return;
    }
    g_autofree char *reason = g_strdup_printf(
        "events arrive faster than they are routed: %" G_GINT64_FORMAT " are in the list",
        counts->fresh);
    outage_report("events", NULL, reason, "events wait");
}

/* Looks at the lists now and then, and starts a round if one is due. */
static bool take_stock(struct consumer *consumer, GError **error)
{
    if (clock_now() < consumer->count_at)
        return true;
    struct event_counts counts;
    if (!event_queue_count(consumer->queue, &counts, error))
        return false;
    consumer->count_at = clock_now() + BUSY_WAIT;
    consumer->left_a_batch &= counts.in_batches > 0;
    watch_backlog(consumer, &counts);
    if (consumer->round_left == 0 && clock_now() >= consumer->round_at) {
        consumer->round_left = counts.postponed;
        if (counts.postponed == 0)
            end_round(consumer);
    }
    return true;
}

void consumer_run(struct runtime *runtime, struct timers *timers)
{
    const struct config *config = runtime->config;
    OWNED(event_queue) queue = event_queue_new(runtime->prefix, config->events.list, runtime->stop);
    OWNED(detours) detours = detours_new(runtime, timers, "events");
    OWNED(dispatcher) dispatcher = dispatcher_new(runtime, detours);
    struct consumer consumer = {runtime, queue, dispatcher, .detours = detours};

    /* No wait at first: there may be postponed events. */
    for (millis wait = 0; !latch_is_set(runtime->stop);) {
        g_autoptr(GError) error = NULL;
        bool is_working = take_fresh(&consumer, wait, &error) && tend_detours(&consumer, &error) &&
                          take_stock(&consumer, &error) && continue_round(&consumer, &error);
        report_redis(&consumer, error);
        if (!is_working)
            runtime_pause(runtime, PAUSE_AFTER_FAILURE);
        bool is_busy = detours_watch(detours) || consumer.backlog.since;
        wait = consumer.round_left > 0 ? 0 : is_busy ? BUSY_WAIT : IDLE_WAIT;
    }
    /* The next engine may have no route, and so would never end it. */
    outage_forget("events", NULL);
}

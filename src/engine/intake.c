#include "intake.h"

#include "alertd/base/outage.h"
#include "alertd/store/event_queue.h"
#include "pool.h"
#include "router.h"

#include <poll.h>
#include <string.h>

static void wake_pool(void *engine, const char *delivery, const char *channel_name)
{
    (void)delivery;
    const struct channel *channel = engine_find_channel(engine, channel_name);
    if (channel)
        pool_wake(engine_pool(engine, channel));
}

/* False if some must come again. */
static bool route(struct engine *engine, struct gate *gate, struct arrival *arrivals, size_t count,
                  GError **error)
{
    struct routing routing = {engine, gate, .on_waiting = wake_pool, .context = engine};
    watchdog_expect(engine->watchdog, 0);
    bool is_done = router_route(&routing, arrivals, count, error);
    watchdog_rest(engine->watchdog);
    for (size_t i = 0; i < count; i++)
        is_done &= !arrivals[i].is_postponed;
    return is_done;
}

static void clear_all(struct arrival *arrivals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arrival_clear(&arrivals[i]);
}

static void report_queue(const GError *error)
{
    if (!error)
        outage_end("redis", "events");
    else if (error->code != ERROR_STOPPED)
        outage_report("redis", "events", error->message, "events wait");
}

/* Waits out a failing ledger. A batch with postponed events is left to come again instead, so that
 * one broken query holds up no other route. */
static bool route_patiently(struct engine *engine, struct gate *gate, struct arrival *arrivals,
                            size_t count)
{
    for (;;) {
        g_autoptr(GError) error = NULL;
        bool is_done = route(engine, gate, arrivals, count, &error);
        if (!error || !engine_pause(engine, PAUSE_AFTER_FAILURE))
            return is_done;
        clear_all(arrivals, count);
    }
}

static bool handle(struct engine *engine, struct gate *gate, struct event_queue *queue,
                   struct event_batch *batch)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    struct arrival *arrivals = g_new0(struct arrival, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        g_ptr_array_add(places, g_strdup_printf("batch:%s:%zu", batch->name, i));
        arrivals[i].text = batch->events[i].text;
        arrivals[i].length = batch->events[i].length;
        arrivals[i].place = places->pdata[i];
    }

    bool is_done = route_patiently(engine, gate, arrivals, batch->count);
    if (is_done) {
        for (size_t i = 0; i < batch->count; i++)
            batch->events[i].dead_reason = g_strdup(arrivals[i].refusal);
        g_autoptr(GError) error = NULL;
        is_done = event_queue_finish(queue, batch, &error);
        report_queue(error);
    }
    for (size_t i = 0; is_done && i < batch->count; i++)
        arrival_tell(&arrivals[i]);
    clear_all(arrivals, batch->count);
    g_free(arrivals);
    return is_done;
}

void *intake_run_queue(void *argument)
{
    struct engine *engine = argument;
    const struct config *config = engine->config;
    OWNED(gate) gate = gate_new(&config->redis, engine->stop);
    OWNED(event_queue) queue = event_queue_new(&config->redis, config->events.list, engine->stop);
    /* A batch that is recorded is worth finishing, also at shutdown. */
    OWNED(event_queue) closer = event_queue_new(&config->redis, config->events.list, engine->quit);
    while (!latch_is_set(engine->stop)) {
        g_autoptr(GError) error = NULL;
        OWNED(event_batch) batch = event_queue_take(queue, &error);
        report_queue(error);
        if (!batch || (batch->count > 0 && !handle(engine, gate, closer, batch)))
            engine_pause(engine, PAUSE_AFTER_FAILURE);
    }
    return NULL;
}

bool intake_route_own(struct engine *engine, struct gate *gate)
{
    g_autoptr(GArray) events = ledger_own_events(engine->ledger, NULL);
    if (!events || events->len == 0)
        return false;
    struct arrival *arrivals = g_new0(struct arrival, events->len);
    for (guint i = 0; i < events->len; i++) {
        const struct own_event *event = &g_array_index(events, struct own_event, i);
        arrivals[i].text = event->body;
        arrivals[i].length = strlen(event->body);
        arrivals[i].place = event->key;
        arrivals[i].is_own = true;
    }
    g_autoptr(GError) error = NULL;
    bool is_done = route(engine, gate, arrivals, events->len, &error);
    /* A repeat here is only another daemon's head start. */
    for (guint i = 0; !error && i < events->len; i++)
        if (!arrivals[i].is_repeat)
            arrival_tell(&arrivals[i]);
    clear_all(arrivals, events->len);
    g_free(arrivals);
    return is_done;
}

void *intake_run_own(void *argument)
{
    struct engine *engine = argument;
    OWNED(gate) gate = gate_new(&engine->config->redis, engine->stop);
    struct deadline shutdown = deadline_after(FOREVER, engine->stop);
    while (deadline_wait(shutdown, latch_fd(engine->own_events), POLLIN, NULL)) {
        latch_clear(engine->own_events);
        while (intake_route_own(engine, gate) && !latch_is_set(engine->stop))
            continue;
    }
    return NULL;
}

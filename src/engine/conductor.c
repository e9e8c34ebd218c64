#include "conductor.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/store/ledger_upkeep.h"
#include "intake.h"
#include "janitor.h"
#include "pool.h"
#include "timer.h"

#include <poll.h>

#define HEARTBEAT SECOND

static void on_news(void *context, enum news news, const char *name)
{
    struct engine *engine = context;
    if (news == NEWS_QUEUE)
        pool_wake(engine_pool(engine, config_channel_in_ledger(engine->config, name)));
    else if (news == NEWS_EVENTS)
        latch_set(engine->own_events);
    else if (config_rule_in_ledger(engine->config, name))
        timer_wake(engine, config_rule_in_ledger(engine->config, name));
}

static bool beat(struct engine *engine, GError **error)
{
    struct heartbeat heartbeat = {engine->id.text, engine->mode == ENGINE_ONCE, on_news, engine};
    watchdog_expect(engine->watchdog, HEARTBEAT);
    return ledger_beat(engine->ledger, engine->config, &heartbeat, error);
}

static bool join_ledger(struct engine *engine, GError **error)
{
    watchdog_expect(engine->watchdog, HEARTBEAT);
    return ledger_migrate(engine->ledger, error) &&
           ledger_enrol(engine->ledger, engine->config, !engine->has_begun, error) &&
           beat(engine, error);
}

/* For a daemon that is running already, a ledger that will not do is an outage like another. */
static bool rejoin_ledger(struct engine *engine)
{
    g_autoptr(GError) error = NULL;
    if (join_ledger(engine, &error))
        outage_end("ledger", NULL);
    else if (error->code == ERROR_INVALID)
        outage_report("ledger", NULL, error->message, "alerts wait");
    return error == NULL;
}

/* Only a first start ends over a ledger that is there but will not do. */
static bool await_ledger(struct engine *engine)
{
    do {
        g_autoptr(GError) error = NULL;
        if (engine->mode == ENGINE_RELOAD ? rejoin_ledger(engine) : join_ledger(engine, &error))
            return true;
        if (error && (engine->mode == ENGINE_ONCE || error->code == ERROR_INVALID)) {
            engine->failure = g_steal_pointer(&error);
            return false;
        }
    } while (engine_pause(engine, PAUSE_AFTER_FAILURE));
    return false;
}

static void serve(struct engine *engine)
{
    const struct config *config = engine->config;
    pthread_t janitor = thread_start("janitor", janitor_run, engine);
    pthread_t own_events = thread_start("own events", intake_run_own, engine);
    /* Without routes the list is left alone: all that it holds would go to the dead list. */
    pthread_t events = config->route_count ? thread_start("events", intake_run_queue, engine) : 0;
    /* After any trouble the database may be one restored from before this config, or from before
     * the ledger was made. */
    for (bool is_joined = true; engine_pause(engine, HEARTBEAT);)
        is_joined = is_joined && !outage_is_open("postgres", NULL) ? beat(engine, NULL)
                                                                   : rejoin_ledger(engine);
    if (config->route_count)
        pthread_join(events, NULL);
    pthread_join(own_events, NULL);
    pthread_join(janitor, NULL);
}

/* Whether the scans are over and no pool has more to do. Notes how the scans went. */
static bool is_spent(struct engine *engine)
{
    unsigned wakes = engine->wakes;
    for (size_t i = 0; i < engine->config->rule_count; i++) {
        const GError *failure = NULL;
        bool is_held = false;
        if (engine->timers[i] && !timer_is_done(engine->timers[i], &failure, &is_held))
            return false;
        if (failure && !engine->failure)
            engine->failure = g_error_copy(failure);
        engine->left_work |= is_held;
    }
    for (size_t i = 0; i < engine->config->channel_count; i++)
        if (!pool_is_spent(engine->pools[i]))
            return false;
    /* Work may have passed from a pool not yet looked at to one that was. */
    return wakes == engine->wakes;
}

static void run_once(struct engine *engine)
{
    OWNED(gate) gate = gate_new(&engine->config->redis, engine->stop);
    instant beat_at = clock_now() + HEARTBEAT;
    while (!latch_is_set(engine->stop)) {
        latch_clear(engine->stirred);
        if (is_spent(engine) && !intake_route_own(engine, gate)) {
            janitor_tidy(engine);
            return;
        }
        deadline_wait((struct deadline){beat_at, engine->stop}, latch_fd(engine->stirred), POLLIN,
                      NULL);
        if (clock_now() >= beat_at) {
            if (!beat(engine, engine->failure ? NULL : &engine->failure))
                break;
            beat_at = clock_now() + HEARTBEAT;
        }
    }
    engine->left_work = true;
}

static void count_what_is_left(struct engine *engine)
{
    for (size_t i = 0; i < engine->config->channel_count && !engine->failure; i++) {
        int64_t waiting = 0;
        pool_count_waiting(engine->pools[i], &waiting, &engine->failure);
        engine->left_work |= waiting > 0;
    }
}

static void conduct(struct engine *engine)
{
    const struct config *config = engine->config;
    engine->has_begun = true;
    if (engine->mode == ENGINE_START)
        LOG(LEVEL_INFO, "ready", TEXT("version", ALERTD_VERSION),
            NUMBER("rules", config->rule_count), NUMBER("channels", config->channel_count));
    for (size_t i = 0; i < config->channel_count; i++)
        pool_start(engine->pools[i]);
    for (size_t i = 0; i < config->rule_count; i++)
        if (engine->timers[i])
            timer_start(engine->timers[i]);

    if (engine->mode == ENGINE_ONCE)
        run_once(engine);
    else
        serve(engine);

    watchdog_rest(engine->watchdog);
    engine_retire(engine);
    for (size_t i = 0; i < config->rule_count; i++)
        if (engine->timers[i])
            timer_join(engine->timers[i]);
    /* Its scans are free for the next daemon from here on; its claims have leases of their own. */
    ledger_leave(engine->ledger, engine->id.text, NULL);
    for (size_t i = 0; i < config->channel_count; i++)
        pool_join(engine->pools[i]);
    if (engine->mode == ENGINE_ONCE)
        count_what_is_left(engine);
}

void *conductor_run(void *argument)
{
    struct engine *engine = argument;
    if (await_ledger(engine))
        conduct(engine);
    watchdog_rest(engine->watchdog);
    latch_set(engine->ended);
    return NULL;
}

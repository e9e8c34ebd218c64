#include "supervisor.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/delivery/pool.h"
#include "alertd/feedback/collector.h"
#include "alertd/route/intake.h"
#include "alertd/store/connections.h"
#include "alertd/store/ledger_health.h"
#include "alertd/store/ledger_upkeep.h"
#include "janitor.h"
#include "membership.h"
#include "monitor.h"

#include <poll.h>

/* Once a daemon runs, an incompatible ledger is an outage like any other. At start-up it is fatal,
 * unless it is being restored. */
static bool join_ledger(struct engine *engine)
{
    g_autoptr(GError) error = NULL;
    if (membership_join(engine, &error)) {
        outage_end("ledger", NULL);
        return true;
    }
    bool is_unfit = error->code == ERROR_INVALID;
    bool may_wait = membership_has_begun(engine) || ledger_is_missing(engine->runtime.ledger);
    if (engine->mode == ENGINE_ONCE || (is_unfit && !may_wait))
        engine->failure = g_steal_pointer(&error);
    else if (is_unfit)
        outage_report("ledger", NULL, error->message, "alerts wait");
    return false;
}

static bool await_ledger(struct engine *engine)
{
    while (!join_ledger(engine))
        if (engine->failure || !runtime_pause(&engine->runtime, PAUSE_AFTER_FAILURE))
            return false;
    return true;
}

static void serve(struct engine *engine)
{
    struct runtime *runtime = &engine->runtime;
    pthread_t janitor = thread_start("janitor", janitor_run, runtime);
    struct intake *intake = intake_start(runtime, engine->timers);
    struct collector *collector = collector_start(runtime);
    OWNED(monitor) monitor = monitor_new(runtime);
    for (bool is_joined = true; runtime_pause(runtime, HEARTBEAT);) {
        /* After a failure the database may be a restored one, which does not know this daemon. */
        is_joined =
            is_joined && !ledger_take_failure(runtime->ledger) && membership_beat(engine, NULL);
        is_joined = is_joined || join_ledger(engine);
        if (is_joined)
            monitor_check(monitor);
    }
    collector_join(collector);
    intake_join(intake);
    pthread_join(janitor, NULL);
}

/* Whether the scans are over and no pool has more to do. Notes how the scans went. */
static bool is_done(struct engine *engine)
{
    const struct runtime *runtime = &engine->runtime;
    unsigned wakes = runtime->wakes;
    const GError *failure;
    bool is_held;
    if (!timers_are_done(engine->timers, &failure, &is_held))
        return false;
    if (failure && !engine->failure)
        engine->failure = g_error_copy(failure);
    engine->left_work |= is_held;
    for (size_t i = 0; i < runtime->config->channel_count; i++)
        if (!pool_is_done(runtime->pools[i]))
            return false;
    /* Work may have passed from a pool not yet looked at to one that was. */
    return wakes == runtime->wakes;
}

static void run_once(struct engine *engine)
{
    struct runtime *runtime = &engine->runtime;
    OWNED(gate) gate = gate_new(runtime->prefix, runtime->stop);
    instant beat_at = clock_now() + HEARTBEAT;
    while (!latch_is_set(runtime->stop)) {
        latch_clear(runtime->progress);
        if (is_done(engine) && !timers_escalate(engine->timers) &&
            !intake_route_own(runtime, engine->timers, gate)) {
            janitor_tidy(runtime);
            return;
        }
        deadline_wait((struct deadline){beat_at, runtime->stop}, latch_fd(runtime->progress),
                      POLLIN, NULL);
        if (clock_now() >= beat_at) {
            if (!membership_beat(engine, engine->failure ? NULL : &engine->failure))
                break;
            beat_at = clock_now() + HEARTBEAT;
        }
    }
    engine->left_work = true;
}

static void look_for_work_left(struct engine *engine)
{
    const struct config *config = engine->runtime.config;
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    g_autoptr(GArray) queues =
        ledger_queue_reports(engine->runtime.ledger, 1, text, &engine->failure);
    for (guint i = 0; queues && i < queues->len; i++) {
        const struct queue_report *queue = &g_array_index(queues, struct queue_report, i);
        const struct channel *channel = config_channel_in_ledger(config, queue->channel);
        struct origin origin;
        engine->left_work |=
            channel && origin_find(config, queue->origin, queue->accounts, channel, &origin);
    }
}

void supervisor_retire(struct runtime *runtime)
{
    latch_set(runtime->stop);
    for (size_t i = 0; i < runtime->config->channel_count; i++)
        pool_retire(runtime->pools[i]);
}

static void supervise(struct engine *engine)
{
    struct runtime *runtime = &engine->runtime;
    const struct config *config = runtime->config;
    engine->has_begun = true;
    if (engine->mode == ENGINE_START)
        LOG(LEVEL_INFO, "ready", TEXT("version", ALERTD_VERSION),
            NUMBER("rules", config->rule_count), NUMBER("channels", config->channel_count));
    for (size_t i = 0; i < config->channel_count; i++)
        pool_start(runtime->pools[i]);
    if (runtime->is_once)
        collector_run_once(runtime);
    timers_start(engine->timers, engine->mode != ENGINE_RELOAD);
    monitor_warn_of_stranded(runtime);

    if (runtime->is_once)
        run_once(engine);
    else
        serve(engine);

    watchdog_rest(runtime->watchdog);
    supervisor_retire(runtime);
    timers_join(engine->timers);
    /* Its scans are free for the next daemon from here on; its claims have leases of their own. */
    ledger_leave(runtime->ledger, runtime->id.text, NULL);
    for (size_t i = 0; i < config->channel_count; i++)
        pool_join(runtime->pools[i]);
    if (runtime->is_once && !engine->failure)
        look_for_work_left(engine);
}

void *supervisor_run(void *argument)
{
    struct engine *engine = argument;
    connections_favour_thread();
    if (await_ledger(engine))
        supervise(engine);
    watchdog_rest(engine->runtime.watchdog);
    latch_set(engine->ended);
    return NULL;
}

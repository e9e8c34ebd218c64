#include "state.h"

#include "alertd/base/thread.h"
#include "alertd/delivery/pool.h"
#include "alertd/store/connections.h"
#include "membership.h"
#include "supervisor.h"

#include <poll.h>

/* How long the outcomes of sends that were cut short have to reach the ledger. */
#define SETTLE_GRACE SECOND

static bool make_parts(struct engine *engine, GError **error)
{
    const struct config *config = engine->runtime.config;
    if (!(engine->runtime.ledger = ledger_new(&config->postgres, engine->runtime.quit, error)))
        return false;
    engine->runtime.prefix = prefix_new(config, engine->runtime.ledger, engine->runtime.stop);
    if (!(engine->runtime.source =
              source_new(config, engine->runtime.prefix, engine->runtime.stop, error)))
        return false;
    for (size_t i = 0; i < config->channel_count; i++)
        if (!(engine->runtime.pools[i] = pool_new(&engine->runtime, &config->channels[i], error)))
            return false;
    return true;
}

struct engine *engine_new(const struct config *config, GError **error)
{
    struct engine *engine = g_new0(struct engine, 1);
    engine->runtime.config = config;
    engine->runtime.id = identifier_new(clock_wall());
    engine->runtime.watchdog = watchdog_new();
    engine->runtime.pools = g_new0(struct pool *, config->channel_count);
    engine->timers = timers_new(&engine->runtime);
    engine->runtime.stop = latch_new();
    engine->runtime.abort = latch_new();
    engine->runtime.quit = latch_new();
    engine->runtime.own_events = latch_new();
    engine->runtime.bulk_work = latch_new();
    engine->runtime.progress = latch_new();
    engine->ended = latch_new();
    if (make_parts(engine, error))
        return engine;
    engine_free(engine);
    return NULL;
}

static void join(struct engine *engine)
{
    if (engine->has_thread)
        pthread_join(engine->thread, NULL);
    engine->has_thread = false;
}

void engine_free(struct engine *engine)
{
    join(engine);
    timers_free(engine->timers);
    for (size_t i = 0; i < engine->runtime.config->channel_count; i++)
        g_clear_pointer(&engine->runtime.pools[i], pool_free);
    g_clear_pointer(&engine->runtime.source, source_free);
    g_clear_pointer(&engine->runtime.prefix, prefix_free);
    g_clear_pointer(&engine->runtime.ledger, ledger_free);
    g_slist_free_full(engine->link_keys, g_free);
    g_clear_error(&engine->failure);
    latch_free(engine->ended);
    latch_free(engine->runtime.progress);
    latch_free(engine->runtime.own_events);
    latch_free(engine->runtime.bulk_work);
    latch_free(engine->runtime.quit);
    latch_free(engine->runtime.abort);
    latch_free(engine->runtime.stop);
    g_free(engine->runtime.pools);
    watchdog_free(engine->runtime.watchdog);
    g_free(engine);
}

bool engine_prepare(struct engine *engine, GError **error)
{
    ledger_set_on_trial(engine->runtime.ledger, true);
    bool is_usable = membership_enrol(engine, false, error);
    ledger_set_on_trial(engine->runtime.ledger, false);
    return is_usable;
}

struct runtime *engine_runtime(struct engine *engine)
{
    return &engine->runtime;
}

bool engine_emit(struct engine *engine, const char *text, struct emitted *emitted, GError **error)
{
    return engine_prepare(engine, error) && emit_now(&engine->runtime, text, emitted, error);
}

void engine_start(struct engine *engine, enum engine_mode mode)
{
    connections_set_cap(engine->runtime.config->postgres.max_connections);
    engine->mode = mode;
    engine->runtime.is_once = mode == ENGINE_ONCE;
    engine->thread = thread_start("engine", supervisor_run, engine);
    engine->has_thread = true;
}

bool engine_has_begun(const struct engine *engine)
{
    return membership_has_begun(engine);
}

const struct link_key *engine_link_key(const struct engine *engine)
{
    return engine->runtime.link_key;
}

void engine_retire(struct engine *engine)
{
    supervisor_retire(&engine->runtime);
}

static void await_end(struct engine *engine, instant until)
{
    deadline_wait((struct deadline){.at = until}, latch_fd(engine->ended), POLLIN, NULL);
}

void engine_stop(struct engine *engine, instant deadline)
{
    engine_retire(engine);
    await_end(engine, deadline);
    latch_set(engine->runtime.abort);
    await_end(engine, clock_now() + SETTLE_GRACE);
    latch_set(engine->runtime.quit);
    join(engine);
}

const struct latch *engine_ended(const struct engine *engine)
{
    return engine->ended;
}

const GError *engine_failure(const struct engine *engine)
{
    return engine->failure;
}

bool engine_left_work(const struct engine *engine)
{
    return engine->left_work;
}

bool engine_makes_progress(struct engine *engine)
{
    return watchdog_is_content(engine->runtime.watchdog, clock_now());
}

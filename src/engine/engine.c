#include "shared.h"

#include "alertd/base/thread.h"
#include "alertd/store/ledger_upkeep.h"
#include "conductor.h"
#include "pool.h"
#include "timer.h"

#include <poll.h>

/* How long the outcomes of sends that were cut short have to reach the ledger. */
#define LAST_WORDS SECOND

static bool make_parts(struct engine *engine, GError **error)
{
    const struct config *config = engine->config;
    if (!(engine->ledger = ledger_new(&config->postgres, engine->quit, error)) ||
        !(engine->source = source_new(config, engine->stop, error)))
        return false;
    for (size_t i = 0; i < config->channel_count; i++)
        if (!(engine->pools[i] = pool_new(engine, &config->channels[i], error)))
            return false;
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            engine->timers[i] = timer_new(engine, &config->rules[i]);
    return true;
}

struct engine *engine_new(const struct config *config, GError **error)
{
    struct engine *engine = g_new0(struct engine, 1);
    engine->config = config;
    engine->id = identifier_new(clock_wall());
    engine->watchdog = watchdog_new();
    engine->pools = g_new0(struct pool *, config->channel_count);
    engine->timers = g_new0(struct timer *, config->rule_count);
    engine->stop = latch_new();
    engine->abort = latch_new();
    engine->quit = latch_new();
    engine->own_events = latch_new();
    engine->stirred = latch_new();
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
    for (size_t i = 0; i < engine->config->rule_count; i++)
        g_clear_pointer(&engine->timers[i], timer_free);
    for (size_t i = 0; i < engine->config->channel_count; i++)
        g_clear_pointer(&engine->pools[i], pool_free);
    g_clear_pointer(&engine->source, source_free);
    g_clear_pointer(&engine->ledger, ledger_free);
    g_clear_error(&engine->failure);
    latch_free(engine->ended);
    latch_free(engine->stirred);
    latch_free(engine->own_events);
    latch_free(engine->quit);
    latch_free(engine->abort);
    latch_free(engine->stop);
    g_free(engine->timers);
    g_free(engine->pools);
    watchdog_free(engine->watchdog);
    g_free(engine);
}

bool engine_prepare(struct engine *engine, GError **error)
{
    ledger_set_on_trial(engine->ledger, true);
    bool is_usable = ledger_migrate(engine->ledger, error) &&
                     ledger_enrol(engine->ledger, engine->config, false, error);
    ledger_set_on_trial(engine->ledger, false);
    return is_usable;
}

void engine_start(struct engine *engine, enum engine_mode mode)
{
    engine->mode = mode;
    engine->thread = thread_start("engine", conductor_run, engine);
    engine->has_thread = true;
}

bool engine_has_begun(const struct engine *engine)
{
    return engine->has_begun || engine->mode == ENGINE_RELOAD;
}

void engine_retire(struct engine *engine)
{
    latch_set(engine->stop);
    for (size_t i = 0; i < engine->config->channel_count; i++)
        pool_wake(engine->pools[i]);
}

static void await_end(struct engine *engine, instant until)
{
    deadline_wait((struct deadline){.at = until}, latch_fd(engine->ended), POLLIN, NULL);
}

void engine_stop(struct engine *engine, instant deadline)
{
    engine_retire(engine);
    await_end(engine, deadline);
    latch_set(engine->abort);
    await_end(engine, clock_now() + LAST_WORDS);
    latch_set(engine->quit);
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
    return watchdog_is_content(engine->watchdog, clock_now());
}

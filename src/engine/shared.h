/* What an engine's threads share. Set before they start, so it needs no lock. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/base/watchdog.h"
#include "alertd/engine/engine.h"
#include "alertd/store/ledger.h"
#include "alertd/store/source.h"

#include <pthread.h>

/* How long a thread waits before it asks a failing service again. */
#define PAUSE_AFTER_FAILURE ((millis)500)

struct engine {
    const struct config *config;
    enum engine_mode mode;
    struct identifier id; /* as a daemon in the ledger */
    struct ledger *ledger;
    struct source *source;
    struct watchdog *watchdog;
    struct pool **pools;   /* one a channel, in the config's order */
    struct timer **timers; /* one a rule; NULL for those without channels */

    /* Shutdown, in three steps. */
    struct latch *stop;  /* take no more work */
    struct latch *abort; /* cut the sends short */
    struct latch *quit;  /* give up on the ledger */

    struct latch *own_events; /* some may wait to be routed */
    struct latch *stirred;    /* in a single run: something has finished */
    _Atomic unsigned wakes;   /* counts the times that a pool was told of work */

    /* The engine's own thread, and what it leaves behind. */
    pthread_t thread;
    bool has_thread;
    _Atomic bool has_begun;
    struct latch *ended;
    GError *failure;
    bool left_work;
};

struct pool *engine_pool(const struct engine *engine, const struct channel *channel);

/* By `ledger_name`; NULL if the config has none. */
const struct route *engine_find_route(const struct engine *engine, const char *name);

/* False at shutdown. */
bool engine_pause(const struct engine *engine, millis length);

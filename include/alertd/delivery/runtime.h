/* What the threads that run one config share. The engine owns it, and fills it in before any of
 * them starts, so it needs no lock. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/base/watchdog.h"
#include "alertd/core/link.h"
#include "alertd/store/ledger.h"
#include "alertd/store/source.h"

/* How long a thread waits before it asks a failing service again. */
#define PAUSE_AFTER_FAILURE ((millis)500)
/* How long a pool keeps a thread that has nothing to do, and so its connection. */
#define THREAD_LINGER (30 * SECOND)

struct runtime {
    const struct config *config;
    struct identifier id; /* as a daemon in the ledger */
    bool is_once;         /* `alertd once`, which ends when its work is done */
    struct ledger *ledger;
    struct prefix *prefix;
    struct source *source;
    struct watchdog *watchdog;
    struct pool **pools; /* one a channel, in the config's order */

    const struct link_key *_Atomic link_key; /* a restore may replace it; the old one stays valid */

    /* Shutdown, in three steps. */
    struct latch *stop;  /* take no more work */
    struct latch *abort; /* cut the sends short */
    struct latch *quit;  /* give up on the ledger */

    struct latch *own_events; /* alertd has raised events, which wait to be routed */
    struct latch *bulk_work;  /* a retry or a cancellation by filter is unfinished */

    /* For `once` to tell when it is done. */
    struct latch *progress; /* some thread has finished a piece of work */
    _Atomic unsigned wakes; /* counts the times that a pool was told of work */
};

struct pool *runtime_pool(const struct runtime *runtime, const struct channel *channel);

/* Has `once` look again whether it is done. */
void runtime_note_progress(const struct runtime *runtime);

/* Sleeps. False if shutdown cut it short. */
bool runtime_pause(const struct runtime *runtime, millis length);

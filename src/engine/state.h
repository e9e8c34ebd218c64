/* An engine's parts, for the files that start and stop them. */
#pragma once

#include "alertd/engine/engine.h"
#include "alertd/scan/timer.h"

#include <pthread.h>

struct engine {
    struct runtime runtime;
    _Atomic enum engine_mode mode;
    struct timers *timers;

    /* The supervisor's thread. Others read `failure` and `left_work` once `ended` is set. */
    pthread_t thread;
    bool has_thread;
    _Atomic bool has_begun;
    struct latch *ended;
    GError *failure;
    bool left_work;
    GSList *link_keys;   /* each that the runtime has had */
    millis clock_offset; /* of the ledger's clock at the last beat; 0 before the first */
    instant upkeep_at;
};

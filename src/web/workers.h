/* The threads that run the steps of requests. Each has connections of its own, apart from the
 * engine's, so that no request can hold up an alert or a heartbeat. Safe on any thread. */
#pragma once

#include "exchange.h"

struct workers;

/* Threads start when they are first needed. */
struct workers *workers_new(void);
/* Cuts short what runs, refuses what waits, and takes no more. Returns when all are handed back. */
void workers_stop(struct workers *workers);
/* After workers_stop(). */
void workers_free(struct workers *workers);

struct task {
    struct exchange *exchange;
    unsigned most_waiting;                /* its port's connections, which a lane must not use up */
    void (*hand_back)(struct task *task); /* called on the worker's thread after the step */
};

/* Borrows `task` until it is handed back. Refuses the request instead if its caller has had its
 * share of the lane: nobody gets more places than are left for the others. */
bool workers_submit(struct workers *workers, struct task *task);
bool workers_have_room(struct workers *workers, enum lane_name name, const char *caller);

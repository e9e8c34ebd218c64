/* Turns events into deliveries and rechecks, as the routes say. One thread at a time. */
#pragma once

#include "alertd/scan/timer.h"
#include "alertd/store/gate.h"
#include "inbound.h"

struct routing {
    struct runtime *runtime;
    struct gate *gate;
    /* No pool or timer runs here: the caller tries each delivery, and other daemons must wait. */
    bool is_synchronous;
    struct timers *timers; /* NULL if so */
    bool defers_queries;   /* leaves the events that need a rule's query to the caller */
    waiting_callback *on_waiting;
    void *context;
};

/* Its context is the runtime. */
waiting_callback routing_wake_pool;

/* Routing for a running engine, which wakes the pools. Borrows its arguments. */
struct routing routing_of(struct runtime *runtime, struct timers *timers, struct gate *gate);
/* The same with `defers_queries`. */
struct routing routing_deferred(struct runtime *runtime);

/* Records each event with all of its deliveries or not at all. Safe to repeat. Fails only if the
 * ledger does. */
bool router_route(const struct routing *routing, struct inbound *inbounds, size_t count,
                  GError **error);

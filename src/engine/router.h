/* Turns events into deliveries and rechecks, as the routes say. One thread at a time. */
#pragma once

#include "alertd/store/gate.h"
#include "alertd/store/ledger_events.h"
#include "event.h"
#include "shared.h"

struct arrival {
    /* From the caller, and borrowed. */
    const char *text; /* ends in NUL */
    size_t length;
    const char *place; /* its key in the ledger if it has no id, or is alertd's own */
    bool is_own;

    /* From router_route(). */
    struct event event;
    char *key;
    char *refusal;     /* why nothing at all follows from it */
    bool is_postponed; /* an account could not be read, so it must come again */
    bool is_repeat;
    GArray *routes; /* of `const struct route *`: those that it matched */
    struct routed_event record;
};

/* Leaves it ready to be routed again. */
void arrival_clear(struct arrival *arrival);

struct routing {
    struct engine *engine;
    struct gate *gate;
    millis reserve; /* how long the pools must leave the deliveries alone */
    waiting_callback *on_waiting;
    void *context;
};

/* Records each event with all of its deliveries or not at all. Safe to repeat. Fails only if the
 * ledger does. */
bool router_route(const struct routing *routing, struct arrival *arrivals, size_t count,
                  GError **error);

/* Writes the log's line for a routed event. */
void arrival_tell(const struct arrival *arrival);

/* The steps that plan, in router_plan.c. Each skips what is refused or postponed. */

void arrival_match(const struct engine *engine, struct arrival *arrival);
void arrivals_plan(struct engine *engine, struct arrival *arrivals, size_t count);
/* The distinct accounts that the events need of this rule. */
GPtrArray *arrivals_accounts(const struct arrival *arrivals, size_t count, const struct rule *rule,
                             bool only_rechecks);
bool arrival_is_live(const struct arrival *arrival);

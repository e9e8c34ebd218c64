/* An event on its way through the router. One thread at a time. */
#pragma once

#include "alertd/message/event.h"
#include "alertd/store/ledger_events.h"

struct arrival {
    /* From the caller, and borrowed. */
    const char *text; /* ends in NUL */
    size_t length;
    const char *place; /* its key in the ledger if it has no id, or is alertd's own */
    bool is_own;

    /* From router_route(). */
    struct event event;
    char *key;
    char *refusal;      /* why nothing at all follows from it */
    char *postponement; /* or why it must come again: its account could not be read */
    char *rules;        /* or, under `defers_queries`, the names of those whose queries it needs */
    bool is_repeat;
    GArray *routes; /* of `const struct route *`: those that it matched */
    struct routed_event record;
};

/* Leaves it ready to be routed again. */
void arrival_clear(struct arrival *arrival);
void arrivals_clear(struct arrival *arrivals, size_t count);

/* Whether nothing more is to be done about it. */
bool arrival_is_done(const struct arrival *arrival);
/* Whether it is neither refused nor put off. The router's steps skip the rest. */
bool arrival_is_live(const struct arrival *arrival);
/* The first reason stands. */
G_GNUC_PRINTF(2, 3) void arrival_refuse(struct arrival *arrival, const char *format, ...);
bool arrival_needs(const struct arrival *arrival, const struct rule *rule, bool only_rechecks);
/* The distinct accounts that the events need of this rule. */
GPtrArray *arrivals_accounts(const struct arrival *arrivals, size_t count, const struct rule *rule,
                             bool only_rechecks);
/* Writes the log's line for an event that is done. */
void arrival_log(const struct arrival *arrival);

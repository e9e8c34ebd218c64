/* An event on its way through the router. One thread at a time. */
#pragma once

#include "alertd/message/event.h"
#include "alertd/store/ledger_events.h"

struct inbound {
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
void inbound_clear(struct inbound *inbound);
void inbounds_clear(struct inbound *inbounds, size_t count);

/* Whether nothing more is to be done about it. */
bool inbound_is_done(const struct inbound *inbound);
/* Whether it is neither refused nor put off. The router's steps skip the rest. */
bool inbound_is_live(const struct inbound *inbound);
/* The first reason stands. */
G_GNUC_PRINTF(2, 3) void inbound_refuse(struct inbound *inbound, const char *format, ...);
bool inbound_needs(const struct inbound *inbound, const struct rule *rule, bool only_rechecks);
/* The distinct accounts that the events need of this rule. */
GPtrArray *inbounds_accounts(const struct inbound *inbounds, size_t count, const struct rule *rule,
                             bool only_rechecks);
/* Writes the log's line for an event that is done. */
void inbound_log(const struct inbound *inbound);

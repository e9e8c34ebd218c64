/* Events that need a rule's query are routed on a thread of their own, a detour, so that a slow or
 * hanging query delays only them. There is one detour for each set of rules that an event has
 * needed. A detour has one batch in hand at most; the rest of its events wait where they are
 * stored. These calls are for the one thread that dispatches the events. */
#pragma once

#include "router.h"

struct detour;
struct detours;

/* Borrows its arguments. Events that wait past stall_after are an outage of `peer`. */
struct detours *detours_new(struct runtime *runtime, struct timers *timers, const char *peer);
/* After detours_join(). */
void detours_free(struct detours *detours);
DEFINE_OWNED(detours)

/* Borrowed. `rules` is an inbound event's. */
struct detour *detours_get(struct detours *detours, const char *rules);

/* Whether the detour can start on these events; if not, the caller leaves them for a later round.
 * Events that have waited go before those that have not. */
bool detour_admits(struct detour *detour, bool have_waited);

/* Starts routing, after detour_admits(). The detour has `inbounds` until `owner`, which is not
 * NULL, comes back from one of the next three calls. If the ledger fails they are all postponed. */
void detour_start(struct detour *detour, struct inbound *inbounds, size_t count, void *owner);
/* Waits a moment for the detour, unless it was slow the last time. NULL if it is still busy. */
void *detour_await(struct detour *detour);
/* The owner from any detour that has ended; NULL if there is none. */
void *detours_collect(struct detours *detours);
/* The same at shutdown, when it waits for those that are busy. */
void *detours_join(struct detours *detours);

/* Call once every waiting event has been offered to its detour again. */
void detours_end_round(struct detours *detours);
/* Reports and ends outages. Returns whether any detour is busy or has events waiting. */
bool detours_watch(struct detours *detours);

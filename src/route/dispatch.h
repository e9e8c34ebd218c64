/* Routes batches from Redis and finishes them, without ever running a rule's query: the events that
 * need one go to a detour. What a detour cannot take is postponed. What it does not finish at once
 * becomes a batch of its own, so that the rest can leave Redis. One thread at a time. */
#pragma once

#include "alertd/store/event_queue.h"
#include "detours.h"

struct dispatcher;

/* Borrows its arguments. */
struct dispatcher *dispatcher_new(struct runtime *runtime, struct detours *detours);
/* At shutdown. Waits for the detours, and finishes their batches. */
void dispatcher_free(struct dispatcher *dispatcher);
DEFINE_OWNED(dispatcher)

/* Both fail if Redis does, or at shutdown. The batch then stays there until it is abandoned. */

/* Waits out a failing ledger. */
bool dispatcher_route(struct dispatcher *dispatcher, struct event_batch *batch, bool have_waited,
                      GError **error);
/* Finishes the batches of detours that have ended, and renews the others. Call it each second or so
 * while a detour is busy. */
bool dispatcher_tend(struct dispatcher *dispatcher, GError **error);

/* Where events come in: the Redis list, and the ledger for alertd's own. */
#pragma once

#include "alertd/store/gate.h"
#include "shared.h"

/* The bodies of two threads. Each takes the engine and ends at shutdown. */
void *intake_run_queue(void *argument);
void *intake_run_own(void *argument);

/* Routes those of alertd's own events that wait. False if there was none that could be. */
bool intake_route_own(struct engine *engine, struct gate *gate);

/* The engine's own thread: joins the ledger, starts the other threads, beats for them and waits
 * for their end. */
#pragma once

#include "alertd/delivery/runtime.h"

/* Takes the engine, and sets its `ended`. */
void *supervisor_run(void *argument);
/* Tells those threads to take no more work. Safe on any thread. */
void supervisor_retire(struct runtime *runtime);

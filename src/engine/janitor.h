/* Keeps the config's names known to the ledger, and the history short. Also finishes a retry or a
 * cancellation by filter. */
#pragma once

#include "alertd/delivery/runtime.h"

/* One round, in small batches. */
void janitor_tidy(struct runtime *runtime);
/* The body of a thread that does a round each hour. It takes the runtime and ends at shutdown. */
void *janitor_run(void *argument);

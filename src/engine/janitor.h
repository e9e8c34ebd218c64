/* Keeps the config's names known to the ledger, and the history short. */
#pragma once

#include "shared.h"

/* One round, in small batches. */
void janitor_tidy(struct engine *engine);
/* The body of a thread that does a round each hour. It takes the engine and ends at shutdown. */
void *janitor_run(void *argument);

/* The process's one cap on connections to PostgreSQL, over all servers, configs and requests.
 * Safe on any thread. */
#pragma once

#include "alertd/config/config.h"

/* Fails if the config's `listen` connections would leave too few for its queries. */
bool connections_suffice(const struct config *config, GError **error);
/* Connections past a lowered cap close as they come back. */
void connections_set_cap(unsigned cap);
/* From now on this thread's calls to the ledger go before all others, and may take one connection
 * more than they. For the heartbeat and for settling. */
void connections_favour_thread(void);
/* Closes those that are idle, as before an exit. */
void connections_close(void);

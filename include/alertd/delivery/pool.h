/* A channel's threads: claimers, which take the turns of its feeders; workers, which send; and a
 * settler, which records how that went. An idle channel has none. Memory holds a moment's work, and
 * the ledger holds the backlog. */
#pragma once

#include "alertd/delivery/origin.h"
#include "alertd/delivery/runtime.h"
#include "alertd/sender/sender.h"

struct pool;

/* For the engine's own thread. */

struct pool *pool_new(struct runtime *runtime, const struct channel *channel, GError **error);
void pool_start(struct pool *pool);
/* Once `stop` is set: returns when the sends in flight are settled or given up on. */
void pool_join(struct pool *pool);
void pool_free(struct pool *pool);

/* Passes on, once a second, what the ledger knows of the channel: when any daemon last had a
 * message accepted, and when an operator last ran `retry`. */
void pool_beat(struct pool *pool, wall_time accepted_at, wall_time retried_at);
/* Says that the ledger's clock has been set. */
void pool_follow_clock(struct pool *pool);

/* Safe on any thread. */

/* No claim under this config lasts longer. */
millis pool_longest_lease(const struct config *config);
/* Says that deliveries of the rule or route with this `ledger_name` may have come due. */
void pool_notify(struct pool *pool, const char *origin);
/* The same for any origin, which the pool copies. */
void pool_notify_origin(struct pool *pool, const struct origin *origin);
/* Says that `stop` has been set. */
void pool_retire(struct pool *pool);
/* Whether a single run has no more reason to wait for this pool. */
bool pool_is_done(struct pool *pool);
struct sender *pool_sender(const struct pool *pool);

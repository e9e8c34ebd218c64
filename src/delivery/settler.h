/* Writes a channel's outcomes and health to the ledger in batches, on a thread of its own, and
 * keeps them for as long as it cannot. Safe on any thread. */
#pragma once

#include "job.h"

/* Called on the settler's thread, without its lock, once the ledger has a batch.
 * `has_woken_others` says that deliveries outside it may have come due. */
typedef void settled_callback(void *context, const GPtrArray *jobs, bool has_woken_others);

struct settler;

struct settler *settler_new(struct runtime *runtime, const struct channel *channel,
                            settled_callback *on_settled, void *context);
/* Returns once all that it has is settled, or given up on at `quit`. */
void settler_join(struct settler *settler);
void settler_free(struct settler *settler);

/* Takes over a concluded job. Returns the number of its batch. */
uint64_t settler_add(struct settler *settler, struct job *job);
/* Copies `reason`, which is for HEALTH_DOWN. */
void settler_report(struct settler *settler, enum health health, const char *reason,
                    wall_time accepted_at);
/* Says that nothing more is coming for now, so that it need not wait to fill a batch. */
void settler_flush(struct settler *settler);
void settler_await(struct settler *settler, uint64_t batch);

/* False while so many attempts are unrecorded that a crash would repeat too much. */
bool settler_allows_sends(struct settler *settler);
/* False while the ledger fails, or the next batch is full. */
bool settler_allows_claims(struct settler *settler);
bool settler_is_busy(struct settler *settler);

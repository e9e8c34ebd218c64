/* A channel has a feeder for each rule or route, which claims its deliveries and knows when more
 * are due. They take turns. The caller brings the threads, and the lock where not said otherwise.
 */
#pragma once

#include "job.h"

struct feeder;
struct feeders;

struct feeders *feeders_new(struct runtime *runtime, const struct channel *carrier);
void feeders_free(struct feeders *feeders);

/* Says that the origin, which it copies, may have work. */
void feeders_notify(struct feeders *feeders, const struct origin *origin);
/* Each origin that it was ever told of, and then NULL. */
const struct origin *feeders_origin(const struct feeders *feeders, unsigned index);
/* Returns whether the job went back to the queue. */
bool feeders_note_settled(struct feeders *feeders, const struct job *job);

/* Whether deliveries in these tiers are due, as far as it knows. */
bool feeders_have_work(const struct feeders *feeders, unsigned tiers, instant now);
/* The same, or one is claiming, or a single run has a quick retry to wait for. */
bool feeders_are_busy(const struct feeders *feeders, unsigned tiers, instant now);
/* One for each claim under way, and one for the feeders that wait. */
unsigned feeders_threads_needed(const struct feeders *feeders);

/* As turns_next(). */
struct feeder *feeders_next(struct feeders *feeders, unsigned tiers, instant now,
                            instant *changes_at);

/* A turn is these four calls, on one thread. The middle two ask the ledger, without the lock. */

void feeder_begin(struct feeder *feeder, const struct claim_scope *scope,
                  struct claim_limits limits, instant now);
/* As jobs_claim(), but never NULL. */
GPtrArray *feeder_claim(struct feeder *feeder, struct allowance *allowance);
/* Learns when the tiers that the claim has emptied will have work again. */
void feeder_look_ahead(struct feeder *feeder);
void feeder_end(struct feeder *feeder);

/* Keeps a channel's pacing up to date, and tells the log, the ledger and the fallback of changes.
 * The caller brings the lock. */
#pragma once

#include "settler.h"

struct circuit;

/* `on_change` is called, with the lock, when other tiers may flow or go to the fallback. */
struct circuit *circuit_new(const struct channel *channel, struct settler *settler,
                            void (*on_change)(void *context), void *context);
void circuit_free(struct circuit *circuit);

const struct pacing *circuit_pacing(const struct circuit *circuit);
/* The tiers that the fallback sends instead at `now`. This one needs no lock. */
unsigned circuit_handover(const struct circuit *circuit, instant now);
/* What may be claimed: nothing during a pause. */
struct passage circuit_passage(const struct circuit *circuit, instant now);
/* For `rate`, or a failing ledger. */
void circuit_pause(struct circuit *circuit, instant until);

/* Marks a newly claimed job as a probe, if one is due. */
void circuit_admit(struct circuit *circuit, struct job *job);
/* Whether an admitted job may still go: the channel may have failed since. */
bool circuit_lets_through(const struct circuit *circuit, const struct job *job);
/* After its attempt, and before it is concluded. */
void circuit_note_attempt(struct circuit *circuit, const struct job *job);
/* For each admitted job, attempted or not. */
void circuit_release(struct circuit *circuit, const struct job *job);
/* As pool_beat(). */
void circuit_beat(struct circuit *circuit, wall_time accepted_at, wall_time retried_at,
                  bool has_first_tries);
/* Drops what was reckoned by the ledger's clock before it was set to `now`. */
void circuit_follow_clock(struct circuit *circuit, wall_time now);

/* A rule's timer thread, which scans it whenever its turn comes among all daemons. */
#pragma once

#include "shared.h"

struct timer;

/* These are for the engine's own thread. */
struct timer *timer_new(struct engine *engine, const struct rule *rule);
void timer_start(struct timer *timer);
/* The thread ends at shutdown, or after a single run's scan. */
void timer_join(struct timer *timer);
void timer_free(struct timer *timer);

/* The rest are safe on any thread. */

/* Has the timer ask the ledger again whether its turn has come. */
void timer_wake(struct engine *engine, const struct rule *rule);
/* Asks for a scan soon, whatever the interval. */
void timer_hurry(struct engine *engine, const struct rule *rule);

/* In a single run. Afterwards `failure` is borrowed, or NULL. */
bool timer_is_done(const struct timer *timer, const GError **failure, bool *is_held);

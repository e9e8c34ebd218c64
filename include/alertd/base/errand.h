/* A call that nothing can interrupt, made on a thread that the caller can walk away from.
 * Safe on any thread. */
#pragma once

#include "alertd/base/latch.h"

/* Calls `run(argument)`, and waits for it to return. Fails as deadline_wait() does; `argument` is
 * then no longer the caller's, and goes to `discard` once `run` has returned. So it must own all
 * that `run` uses. `name` is the thread's. */
bool errand_run(const char *name, void (*run)(void *argument), void (*discard)(void *argument),
                void *argument, struct deadline deadline, GError **error);

bool errands_are_running(void);

/* Notices threads that have stopped making progress. Safe on any thread. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>

struct watchdog;

struct watchdog *watchdog_new(void);
void watchdog_free(struct watchdog *watchdog);

/* The calling thread will be back within `length`, give or take a generous margin. */
void watchdog_expect(struct watchdog *watchdog, millis length);
/* The calling thread has nothing to do. */
void watchdog_rest(struct watchdog *watchdog);
bool watchdog_is_content(struct watchdog *watchdog, instant now);

/* Tells each outage as one story in the log: `down` once, reminders at growing intervals, `up`
 * once. Any thread may report every failure and every success. Stories outlive a reload. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>

/* `peer` is what is down, such as "redis"; `name` tells peers of one kind apart, or is NULL. */
void outage_report(const char *peer, const char *name, const char *reason, const char *effect);
/* Cheap when nothing is down. */
void outage_end(const char *peer, const char *name);
bool outage_is_open(const char *peer, const char *name);

/* For a caller that brings the time. */
void outage_report_at(const char *peer, const char *name, const char *reason, const char *effect,
                      instant now);
void outage_end_at(const char *peer, const char *name, instant now);

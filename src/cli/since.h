#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>

/* Reads a duration before `now`, or an ISO 8601 date with or without a time, in the reader's zone
 * unless it names one. Complains if it is neither. */
bool since_read(const char *typed, wall_time now, wall_time *since);

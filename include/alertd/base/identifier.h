/* Ids that are never reused and sort by time: 16 characters of lower-case base 32, of which 42
 * bits are the time and 38 are random. Safe on any thread. */
#pragma once

#include "alertd/base/clock.h"

struct identifier {
    char text[17];
};

/* Greater than any that this process made before. */
struct identifier identifier_new(wall_time now);
/* No greater than any that is made at `time` or later. */
struct identifier identifier_floor(wall_time time);

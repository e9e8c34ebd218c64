/* Time, always in milliseconds. Safe on any thread. */
#pragma once

#include <stdint.h>

typedef int64_t millis;    /* a length of time */
typedef int64_t instant;   /* on this machine's CLOCK_BOOTTIME: for waits and deadlines */
typedef int64_t wall_time; /* since the Unix epoch: what is shared comes from PostgreSQL */

#define SECOND ((millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Longer than any wait, yet safe to add to a time. */
#define FOREVER (INT64_MAX / 4)

instant clock_now(void);
wall_time clock_wall(void);

/* Returned by value, so that a call can stand in an argument list. */
struct time_text {
    char text[32];
};

/* RFC 3339 in UTC: 2026-01-05T09:00:00.012Z. */
struct time_text clock_format(wall_time time);

/* Rounded down, and spelt as in the config: 500ms, 94s, 1h30m, 48h, 90d, never. */
struct time_text clock_format_length(millis length);

/* Pieces of the English that operators read. Safe on any thread. */
#pragma once

#include "alertd/core/policy.h"

#include <glib.h>

/* In the zone of TZ: 2026-01-05 09:00:00. */
struct time_text local_time(wall_time time);
/* "5m ago" or "in 47h59m". */
struct time_text relative_time(wall_time time, wall_time now);

/* "balance 5, threshold 10", "used 85 of 100 (85%)" or "6d21h left". The caller frees it. */
char *figures_phrase(enum rule_kind kind, const char *balance, const char *threshold);

/* "s", unless there is just one. */
const char *plural(int64_t count);
/* `text`, or else `otherwise` if it is NULL or empty. */
const char *text_or(const char *text, const char *otherwise);
/* Appends to an array that owns its text. */
void add_line(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

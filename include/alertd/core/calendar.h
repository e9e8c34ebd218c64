/* Local time: quiet hours and days. The caller brings the time. Safe on any thread. */
#pragma once

#include "alertd/base/clock.h"
#include "alertd/base/error.h"

/* Minutes after local midnight. Equal ends mean that there are none. */
struct quiet_hours {
    int from, until;
};

/* An IANA zone, or NULL if `name` is none; case is ignored. Never reads a path that `name`
 * spells. A zone's rules are read once and kept until exit. The caller unrefs the result. */
GTimeZone *calendar_zone(const char *name);
/* Also takes what else applications store, where it has one meaning: a zone's city (Tokyo), an
 * offset (+09:00) or a Windows name (Tokyo Standard Time). */
GTimeZone *calendar_zone_as_typed(const char *typed);

/* How far the zone's clocks are ahead of UTC at that time. */
millis calendar_offset(GTimeZone *zone, wall_time time);

/* When the quiet hours that `now` falls in end; `now` itself outside them. */
wall_time calendar_quiet_until(struct quiet_hours hours, GTimeZone *zone, wall_time now);

struct local_day {
    int32_t number; /* days since 1970-01-01 on the local calendar */
    wall_time ends_at;
};

struct local_day calendar_day(GTimeZone *zone, wall_time now);

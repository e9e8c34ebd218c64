#include "alertd/core/calendar.h"

/* A local time here is what the zone's clocks show, counted as if it were UTC. */

static int64_t divide_down(int64_t value, int64_t unit)
{
    return value / unit - (value % unit < 0);
}

static millis within_day(millis time)
{
    return time - divide_down(time, DAY) * DAY;
}

millis calendar_offset(GTimeZone *zone, wall_time time)
{
    int interval =
        g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, divide_down(time, SECOND));
    return g_time_zone_get_offset(zone, interval) * SECOND;
}

/* When the clocks change, given that they do between the two times. */
static wall_time find_change(GTimeZone *zone, wall_time before, wall_time after)
{
    millis offset = calendar_offset(zone, before);
    while (after - before > 1) {
        wall_time middle = before + (after - before) / 2;
        if (calendar_offset(zone, middle) == offset)
            before = middle;
        else
            after = middle;
    }
    return after;
}

/* The first moment from `now` at which the clocks show `local`, or have jumped past it. */
static wall_time first_at_local_time(GTimeZone *zone, wall_time now, millis local)
{
    for (;;) {
        millis offset = calendar_offset(zone, now);
        wall_time arrival = MAX(now, local - offset);
        if (calendar_offset(zone, arrival) == offset)
            return arrival;
        now = find_change(zone, now, arrival);
    }
}

wall_time calendar_quiet_until(struct quiet_hours hours, GTimeZone *zone, wall_time now)
{
    millis length = within_day((hours.until - hours.from) * MINUTE);
    /* Twice only if the clocks jump over all the hours that are not quiet. */
    while (length > 0) {
        millis local = now + calendar_offset(zone, now);
        millis elapsed = within_day(local - hours.from * MINUTE);
        if (elapsed >= length)
            break;
        now = first_at_local_time(zone, now, local - elapsed + length);
    }
    return now;
}

struct local_day calendar_day(GTimeZone *zone, wall_time now)
{
    int64_t number = divide_down(now + calendar_offset(zone, now), DAY);
    return (struct local_day){(int32_t)number, first_at_local_time(zone, now, (number + 1) * DAY)};
}

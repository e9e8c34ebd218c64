#include "alertd/base/clock.h"

#include <glib.h>
#include <inttypes.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

instant clock_now(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

wall_time clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

struct time_text clock_format(wall_time time)
{
    struct time_text out;
    time_t seconds = time / SECOND;
    struct tm utc;
    size_t length = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&seconds, &utc));
    g_snprintf(out.text + length, sizeof out.text - length, ".%03dZ", (int)(time % SECOND));
    return out;
}

static struct time_text in_units(int64_t major, const char *major_unit, int64_t minor,
                                 const char *minor_unit)
{
    struct time_text out;
    size_t length =
        (size_t)g_snprintf(out.text, sizeof out.text, "%" PRId64 "%s", major, major_unit);
    if (minor)
        g_snprintf(out.text + length, sizeof out.text - length, "%" PRId64 "%s", minor, minor_unit);
    return out;
}

struct time_text clock_format_length(millis length)
{
    if (length >= FOREVER / 2)
        return (struct time_text){"never"};
    if (length > 2 * DAY)
        return in_units(length / DAY, "d", length % DAY / HOUR, "h");
    if (length >= HOUR)
        return in_units(length / HOUR, "h", length % HOUR / MINUTE, "m");
    if (length >= 2 * MINUTE)
        return in_units(length / MINUTE, "m", length % MINUTE / SECOND, "s");
    if (length >= SECOND)
        return in_units(length / SECOND, "s", 0, "");
    return in_units(MAX(length, 0), "ms", 0, "");
}

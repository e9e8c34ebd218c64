#include "since.h"

#include "alertd/config/config.h"
#include "output.h"

#define MIDNIGHT "0000-00-00 00:00:00"

bool since_read(const char *typed, wall_time now, wall_time *since)
{
    millis length = 0;
    if (config_parse_duration(typed, &length)) {
        *since = now - length;
        return true;
    }
    /* GLib wants a time, down to its seconds. */
    g_autofree char *whole =
        g_strconcat(typed, &MIDNIGHT[MIN(strlen(typed), strlen(MIDNIGHT))], NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, zone);
    if (!time)
        return complain("--since takes a duration such as 2h, or a time such as 2026-01-05 09:00");
    *since = g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000;
    return true;
}

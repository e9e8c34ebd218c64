#include "alertd/core/date.h"

#include "alertd/core/calendar.h"
#include "icu.h"

#include <stdlib.h>
#include <string.h>

#define DATE_LENGTH strlen("2026-03-01")

static char *with_offset(const char *time, millis offset)
{
    GString *text = g_string_append(g_string_new(time), " UTC");
    int minutes = abs((int)(offset / MINUTE));
    if (minutes)
        g_string_append_printf(text, "%c%d", offset < 0 ? '-' : '+', minutes / 60);
    if (minutes % 60)
        g_string_append_printf(text, ":%02d", minutes % 60);
    return g_string_free(text, false);
}

static char *as_it_stands(const char *text, const char *locale, bool has_time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole = g_strconcat(text, has_time ? "" : " 00:00:00", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    return time ? icu_format_date(locale, g_date_time_to_unix(time) * SECOND, has_time) : NULL;
}

char *date_format(const char *text, const char *locale, struct date_zones zones)
{
    if (strlen(text) == DATE_LENGTH)
        return as_it_stands(text, locale, false);
    g_autoptr(GTimeZone) stored = calendar_zone_as_typed(zones.stored);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, stored);
    if (!time)
        return as_it_stands(text, locale, true);

    g_autoptr(GTimeZone) own = calendar_zone_as_typed(zones.own);
    GTimeZone *zone = own ? own : zones.usual;
    wall_time at = g_date_time_to_unix(time) * SECOND;
    millis offset = zone ? calendar_offset(zone, at) : 0;
    g_autofree char *local = icu_format_date(locale, at + offset, true);
    return own || !local ? g_steal_pointer(&local) : with_offset(local, offset);
}

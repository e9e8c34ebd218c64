#include "period.h"

/* Periods are searched by id, and an id holds 42 bits of time. */
#define END_OF_TIME (((wall_time)1 << 42) - 1)

#define DATE "(\\d{4})(?|[-/.年](\\d\\d?)(?:[-/.月](\\d\\d?)日?|月?)|(\\d\\d)(\\d\\d))"
#define TIME "(?:(?:T|\\s+)(\\d\\d?)(?::?(\\d\\d)(?::?(\\d\\d)([.,]\\d+)?)?)?)?"
#define ZONE "\\s*((?<=[\\d\\s])[A-Z]+|(?<![-/.]\\d|[-/.]\\d\\d)[+-]\\d\\d(?::?\\d\\d)?)?"

enum group {
    YEAR = 1,
    MONTH,
    DAY_OF_MONTH,
    HOURS,
    MINUTES,
    SECONDS,
    FRACTION,
    ZONE_NAME,
    GROUPS
};

static wall_time time_of(GDateTime *time)
{
    return g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000;
}

/* A whole calendar day or month, however long the clocks make it. */
static struct period calendar_span(GTimeZone *zone, GDate first, bool is_month)
{
    GDate days[] = {first, first};
    (is_month ? g_date_add_months : g_date_add_days)(&days[1], 1);
    wall_time times[2];
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(GDateTime) midnight =
            g_date_time_new(zone, g_date_get_year(&days[i]), (int)g_date_get_month(&days[i]),
                            g_date_get_day(&days[i]), 0, 0, 0);
        times[i] = midnight ? time_of(midnight) : END_OF_TIME;
    }
    return (struct period){times[0], times[1]};
}

static bool read_name(const char *typed, wall_time now, struct period *span)
{
    static const struct {
        const char *name;
        bool is_month, is_past;
    } names[] = {{"today", false, false},
                 {"yesterday", false, true},
                 {"this month", true, false},
                 {"last month", true, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(typed, names[i].name) != 0)
            continue;
        GDate day = {0};
        g_date_set_time_t(&day, now / SECOND);
        if (names[i].is_month)
            g_date_set_day(&day, 1);
        (names[i].is_month ? g_date_subtract_months : g_date_subtract_days)(&day, names[i].is_past);
        g_autoptr(GTimeZone) zone = g_time_zone_new_local();
        *span = calendar_span(zone, day, names[i].is_month);
        return true;
    }
    return false;
}

/* Letters are UTC, or what the local zone is called at that time, as a page shows it. That tells
 * apart the two hours that look alike when the clocks go back. */
static GTimeZone *zone_named(const char *name, gint64 local_seconds)
{
    if (!*name)
        return g_time_zone_new_local();
    if (!g_ascii_isalpha(*name))
        return g_time_zone_new_identifier(name);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    for (GTimeType type = G_TIME_TYPE_STANDARD; type <= G_TIME_TYPE_DAYLIGHT; type++) {
        int interval = g_time_zone_find_interval(local, type, local_seconds);
        if (interval >= 0 &&
            g_ascii_strcasecmp(name, g_time_zone_get_abbreviation(local, interval)) == 0)
            return g_time_zone_new_offset(g_time_zone_get_offset(local, interval));
    }
    g_autofree char *upper = g_ascii_strup(name, -1);
    return g_strv_contains((const char *[]){"Z", "UTC", "GMT", NULL}, upper) ? g_time_zone_new_utc()
                                                                             : NULL;
}

static bool read_date(const char *typed, struct period *span)
{
    g_autoptr(GRegex) form = g_regex_new("^" DATE TIME ZONE "$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(typed, -1, NULL) || !g_regex_match(form, typed, 0, &match))
        return false;
    g_auto(GStrv) found = g_match_info_fetch_all(match);
    const char *parts[GROUPS];
    int numbers[GROUPS];
    for (size_t i = 0; i < GROUPS; i++) {
        parts[i] = i < g_strv_length(found) ? found[i] : "";
        numbers[i] = (int)g_ascii_strtoll(parts[i], NULL, 10);
    }
    int day = *parts[DAY_OF_MONTH] ? numbers[DAY_OF_MONTH] : 1;
    g_autoptr(GDateTime) on_the_clock = g_date_time_new_utc(
        numbers[YEAR], numbers[MONTH], day, numbers[HOURS], numbers[MINUTES], numbers[SECONDS]);
    g_autoptr(GTimeZone) zone =
        on_the_clock ? zone_named(parts[ZONE_NAME], g_date_time_to_unix(on_the_clock)) : NULL;
    if (!zone)
        return false;
    if (!*parts[HOURS]) {
        GDate date = {0};
        g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)numbers[MONTH], (GDateYear)numbers[YEAR]);
        *span = calendar_span(zone, date, !*parts[DAY_OF_MONTH]);
        return true;
    }
    g_autoptr(GDateTime) time = g_date_time_new(zone, numbers[YEAR], numbers[MONTH], day,
                                                numbers[HOURS], numbers[MINUTES], numbers[SECONDS]);
    if (!time)
        return false;
    g_autofree char *thousandths = g_strdup_printf("%s000", parts[FRACTION] + !!*parts[FRACTION]);
    thousandths[3] = '\0';
    span->since = time_of(time) + g_ascii_strtoll(thousandths, NULL, 10);
    /* A time that is copied from a page stands for its whole second. */
    span->until = span->since + (*parts[SECONDS] && !*parts[FRACTION] ? SECOND : 0);
    return true;
}

/* All the time that `typed` stands for. */
static bool read_span(const char *option, const char *typed, wall_time now, struct period *span,
                      GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    millis length = 0;
    if (g_ascii_strcasecmp(trimmed, "now") == 0 || config_parse_duration(trimmed, &length))
        *span = (struct period){now - length, now - length};
    else if (!read_name(trimmed, now, span) && !read_date(trimmed, span))
        return ops_fail(error, FAILURE_USAGE,
                        "--%s takes a duration such as 2h, or a time such as 2026-01-05 09:00",
                        option);
    return true;
}

bool period_read(const struct ops *ops, const char *since, const char *until, struct period *period,
                 GError **error)
{
    wall_time now = ops_now(ops);
    struct period first = {0};
    struct period last = {0};
    if ((since && !read_span("since", since, now, &first, error)) ||
        (until && !read_span("until", until, now, &last, error)))
        return false;
    *period = (struct period){
        MIN(first.since, END_OF_TIME),
        until ? CLAMP(ops->includes_until ? last.until : last.since, 1, END_OF_TIME) : 0};
    return !until || period->since <= period->until ||
           ops_fail(error, FAILURE_USAGE, "--until lies before --since");
}

void period_note_gap(const struct ops *ops, struct period period, GPtrArray *notes)
{
    millis kept = ops->config->postgres.keep_history;
    wall_time begin = ops_now(ops) - kept;
    wall_time earliest = period.since ? period.since : period.until;
    /* The minute spares a period that is just as long as keep_history. */
    if (earliest && earliest + MINUTE < begin)
        NOTE(notes, NOTE_RECORDS_BEGIN, .at = begin, .length = kept);
}

bool period_read_time(const struct ops *ops, const char *option, const char *typed, wall_time *time,
                      GError **error)
{
    struct period span = {0};
    bool is_read = read_span(option, typed, ops_now(ops), &span, error);
    *time = span.since;
    return is_read;
}

bool period_read_notice(const char *typed, millis *notice, GError **error)
{
    *notice = DAY;
    return !typed || config_parse_duration(typed, notice) ||
           ops_fail(error, FAILURE_USAGE, "--notice takes a duration such as 1d");
}

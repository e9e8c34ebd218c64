#include "alertd/ops/phrases.h"

#include "alertd/core/amount.h"

#include <time.h>

struct time_text local_time(wall_time time)
{
    struct time_text out = {0};
    time_t seconds = time / SECOND;
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(out.text, sizeof out.text, "%F %T", &local);
    return out;
}

struct time_text relative_time(wall_time time, wall_time now)
{
    millis length = ABS(time - now);
    if (length < SECOND)
        return (struct time_text){"now"};
    struct time_text out;
    g_snprintf(out.text, sizeof out.text, time > now ? "in %s" : "%s ago",
               clock_format_length(length).text);
    return out;
}

char *figures_phrase(enum rule_kind kind, const char *balance, const char *threshold)
{
    if (kind == RULE_EXPIRY) {
        if (!amount_is_valid(balance))
            return g_strdup("no expiry");
        millis left = g_ascii_strtoll(balance, NULL, 10) * SECOND;
        return left > 0 ? g_strconcat(clock_format_length(left).text, " left", NULL)
                        : g_strdup("expired");
    }
    if (kind == RULE_BALANCE)
        return g_strdup_printf("balance %s, threshold %s", text_or(balance, "NULL"),
                               text_or(threshold, "NULL"));
    g_autofree char *percent = quota_percent(balance, threshold);
    return percent ? g_strdup_printf("used %s of %s (%s%%)", balance, threshold, percent)
                   : g_strdup_printf("used %s, quota %s", text_or(balance, "NULL"),
                                     text_or(threshold, "NULL"));
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_or(const char *text, const char *otherwise)
{
    return text && *text ? text : otherwise;
}

void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Values that are numbers, amounts and times. */
#include "alertd/core/amount.h"

#include "text.h"
#include "values.h"

#include <string.h>

/* Beyond every bound, yet safe to multiply by a week. */
#define TOO_MANY ((int64_t)10 * 1000 * 1000 * 1000)
/* Normalizing takes quadratic time over a run of accents. */
#define LONGEST_NORMALIZED 256
#define WEEKDAYS 7

static const struct unit {
    millis length;
    const char *names[6];
} units[] = {
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
    {SECOND, {"s", "sec", "secs", "second", "seconds"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {DAY, {"d", "day", "days"}},
    {7 * DAY, {"w", "week", "weeks"}},
};

/* Full-width digits and odd spaces become plain ones. The caller frees the result. */
static char *plain(const struct setting *setting)
{
    return strlen(setting->text) > LONGEST_NORMALIZED
               ? g_strdup(setting->text)
               : g_utf8_normalize(setting->text, -1, G_NORMALIZE_NFKC);
}

/* Each take_ function steps over what it reads, and the spaces behind that. */

static bool take(const char **at, const char *word)
{
    if (g_ascii_strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    *at += strspn(*at, " \t");
    return true;
}

static bool take_number(const char **at, int64_t *number)
{
    const char *start = *at;
    for (*number = 0; g_ascii_isdigit(**at); ++*at)
        *number = MIN(*number * 10 + g_ascii_digit_value(**at), TOO_MANY);
    return *at > start && take(at, "");
}

static bool take_unit(const char **at, millis *length)
{
    g_autofree char *name = g_strndup(*at, strspn(*at, G_CSET_a_2_z G_CSET_A_2_Z));
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (word_index(units[i].names, name) >= 0) {
            *length = units[i].length;
            return take(at, name);
        }
    return false;
}

static bool take_time_of_day(const char **at, int *minute_of_day)
{
    int64_t hour, minute;
    if (!take_number(at, &hour) || !take(at, ":") || !take_number(at, &minute))
        return false;
    *minute_of_day = (int)((hour * 60 + minute) % (DAY / MINUTE));
    return minute < 60 && hour * HOUR + minute * MINUTE <= DAY;
}

static bool take_dash(const char **at)
{
    return take(at, "-") || take(at, "–") || take(at, "—") || take(at, "to");
}

/* A day's English name, or its first three letters or more. Monday is 0. */
static bool take_weekday(const char **at, unsigned *day)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    g_autofree char *word = g_strndup(*at, strspn(*at, G_CSET_a_2_z G_CSET_A_2_Z));
    for (*day = 0; *day < WEEKDAYS && strlen(word) >= 3; ++*day)
        if (g_ascii_strncasecmp(names[*day], word, strlen(word)) == 0)
            return take(at, word);
    return false;
}

bool config_parse_duration(const char *text, millis *length)
{
    *length = 0;
    do {
        int64_t count;
        millis unit;
        if (!take_number(&text, &count) || !take_unit(&text, &unit))
            return false;
        *length = MIN(*length + count * unit, FOREVER);
    } while (*text);
    return true;
}

static bool is_within(const struct key *key, int64_t value)
{
    return value >= key->least && value <= key->most;
}

static const char *alternative(const struct key *key)
{
    if (key->traits & OR_NEVER)
        return ", or never";
    return key->traits & OR_NONE ? ", or none" : "";
}

bool read_number(const struct setting *setting, void *field)
{
    const struct key *key = setting->key;
    g_autofree char *text = plain(setting);
    const char *at = text;
    int64_t number;
    bool is_number = take_number(&at, &number) && !*at;
    if (!is_number || !is_within(key, number))
        return refuse(setting, "is %s; write %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT "%s",
                      is_number ? "out of range" : "no whole number in plain digits", key->least,
                      key->most, alternative(key));
    *(unsigned *)field = (unsigned)number;
    return true;
}

bool read_reminders(const struct setting *setting, void *field)
{
    g_autofree char *text = plain(setting);
    const char *at = text;
    int64_t number;
    if (g_ascii_strcasecmp(text, "unlimited") == 0)
        number = -1;
    else if (!take_number(&at, &number) || *at || !is_within(setting->key, number))
        return refuse(setting, "cannot be read; write 0 to %" G_GINT64_FORMAT ", or unlimited",
                      setting->key->most);
    *(unsigned *)field = (unsigned)(number + 1);
    return true;
}

bool read_duration(const struct setting *setting, void *field)
{
    const struct key *key = setting->key;
    g_autofree char *text = plain(setting);
    millis length = 0;
    if (key->traits & OR_NEVER && g_ascii_strcasecmp(text, "never") == 0) {
        *(millis *)field = FOREVER;
        return true;
    }
    if (!g_str_equal(text, "0") && !config_parse_duration(text, &length))
        return refuse(setting, "%s; write a duration such as 30s, 10m, 1h30m or 2d%s",
                      text[strspn(text, G_CSET_DIGITS)] ? "cannot be read" : "has no unit",
                      alternative(key));
    if (!is_within(key, length))
        return refuse(setting, "is out of range; write %s to %s%s",
                      key->least ? clock_format_length(key->least).text : "0",
                      clock_format_length(key->most).text, alternative(key));
    *(millis *)field = length;
    return true;
}

bool read_rate(const struct setting *setting, void *field)
{
    g_autofree char *text = plain(setting);
    const char *at = text;
    int64_t count;
    millis period;
    if (!take_number(&at, &count) || !(take(&at, "/") || take(&at, "per")) ||
        !(g_ascii_isdigit(*at) ? config_parse_duration(at, &period)
                               : take_unit(&at, &period) && !*at))
        return refuse(setting, "cannot be read; write messages per time, such as 30/m or 5/10s");
    if (!is_within(setting->key, count) || period < 1 || period > DAY)
        return refuse(setting,
                      "is out of range; write 1 to %" G_GINT64_FORMAT
                      " messages per 1ms to 24h, or none",
                      setting->key->most);
    *(struct rate *)field = (struct rate){(unsigned)count, period};
    return true;
}

bool read_measure(const struct setting *setting, void *field)
{
    char *amount = arena_keep(setting->section->loader->arena, plain(setting));
    bool is_percent = g_str_has_suffix(amount, "%");
    amount[strlen(amount) - is_percent] = '\0';
    if (!amount_is_valid(text_trim_end(amount)))
        return refuse(setting,
                      "is no amount; write a number such as 1000.50, or a share such as 25%%");
    *(struct measure *)field = (struct measure){amount, is_percent};
    return true;
}

bool read_margin(const struct setting *setting, void *field)
{
    const struct measure *margin = field;
    return read_measure(setting, field) &&
           (amount_compare(margin->amount, "0") >= 0 ||
            refuse(setting, "is negative; write how far the balance must recover, such as 5"));
}

bool read_price(const struct setting *setting, void *field)
{
    const char *price = arena_keep(setting->section->loader->arena, plain(setting));
    *(const char **)field = price;
    return (amount_is_valid(price) && amount_compare(price, "0") >= 0) ||
           refuse(setting, "is no price; write a bare number such as 0.0075");
}

bool read_time_of_day(const struct setting *setting, void *field)
{
    g_autofree char *text = plain(setting);
    const char *at = text;
    return (take_time_of_day(&at, field) && !*at) ||
           refuse(setting, "cannot be read; write a 24-hour time, such as 09:00");
}

bool read_weekdays(const struct setting *setting, void *field)
{
    unsigned *days = field;
    g_autofree char *text = plain(setting);
    for (const char *at = text; *at; take(&at, ",")) {
        unsigned first = 0;
        bool is_day = take_weekday(&at, &first);
        unsigned last = first;
        if (!is_day || (take_dash(&at) && !take_weekday(&at, &last)))
            return refuse(setting, "cannot be read; write days such as mon-fri, or sat, sun");
        for (unsigned i = 0; i <= (last + WEEKDAYS - first) % WEEKDAYS; i++)
            *days |= 1U << (first + i) % WEEKDAYS;
    }
    return true;
}

bool read_quiet_hours(const struct setting *setting, void *field)
{
    struct quiet_hours *hours = field;
    g_autofree char *text = plain(setting);
    const char *at = text;
    if (!take_time_of_day(&at, &hours->from) || !take_dash(&at) ||
        !take_time_of_day(&at, &hours->until) || *at)
        return refuse(setting, "cannot be read; write 24-hour times, such as 22:00-07:00");
    return hours->from != hours->until ||
           refuse(setting, "ends when it starts; write two different times, or none");
}

bool read_timezone(const struct setting *setting, void *field)
{
    GTimeZone *zone = calendar_zone(setting->text);
    *(GTimeZone **)field =
        arena_adopt(setting->section->loader->arena, zone, (GDestroyNotify)g_time_zone_unref);
    return zone || refuse(setting, "is not in tzdata; write a name such as Europe/London or UTC");
}

/* Input: a locale on the first line, then the value of each column that the built-in text uses. */
#include "alertd/core/builtin.h"
#include "alertd/core/calendar.h"
#include "alertd/core/locale.h"
#include "alertd/core/segments.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    HALVES input = halves_of(data, size);
    g_autofree char *locale = locale_clean(input.first);
    g_autofree char *again = locale_clean(locale);
    g_assert_cmpstr(locale, ==, again);

    const char *value = input.second;
    struct builtin_facts facts = {
        .balance = "-45", .threshold = "10", .news = size % (NEWS_EXPIRED + 1)};
    facts.label = facts.time = facts.zones.own = value;
    facts.sender = facts.name = facts.currency = facts.top_up_url = facts.id = value;
    facts.time_left = (millis)size * MINUTE;
    g_autoptr(GTimeZone) zone = calendar_zone_as_typed(value);
    g_assert(!zone || calendar_day(zone, 0).ends_at > 0);
    for (enum part part = 0; part < PART_COUNT; part++) {
        g_autofree char *text = builtin_render(part, locale, &facts);
        g_assert(g_utf8_validate(text, -1, NULL));
        g_assert(facts.news > NEWS_HIGH || strstr(text, "45"));
        g_assert(part != PART_HTML || !strstr(text, "<script"));
        g_assert(part != PART_SUBJECT || !strpbrk(text, "\r\n"));
        g_assert(part != PART_SMS || segments_count(text).count > 0);
    }
    return 0;
}

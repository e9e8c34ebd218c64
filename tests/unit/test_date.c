#include "alertd/core/date.h"

#include "alertd/core/calendar.h"
#include "checks.h"

static void a_time_is_written_in_the_readers_locale_and_zone(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *text, *locale, *own, *stored, *written;
    } cases[] = {
        {"2026-03-01 23:30:00+00", "de", "Europe/Berlin", NULL, "02.03.2026, 00:30"},
        {"2026-07-01T23:30:00.123Z", "de", "Europe/Berlin", NULL, "02.07.2026, 01:30"},
        {"2026-03-01 09:00:00+09", "en-gb", "-05:00", NULL, "28 Feb 2026, 19:00"},
        {"2026-03-01 00:00:00+00", "ja", NULL, NULL, "2026/03/01 5:30 UTC+5:30"},
        {"2026-03-01 00:00:00+00", "ja", "nowhere", NULL, "2026/03/01 5:30 UTC+5:30"},
        {"2026-03-01 09:00:00", "de", "UTC", "Asia/Tokyo", "01.03.2026, 00:00"},
        {"2026-03-01 09:00:00", "de", "Asia/Tokyo", NULL, "01.03.2026, 09:00"},
        {"2026-03-01", NULL, "America/Los_Angeles", "UTC", "Mar 1, 2026"},
    };
    g_autoptr(GTimeZone) usual = calendar_zone("Asia/Kolkata");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct date_zones zones = {cases[i].own, usual, cases[i].stored};
        check_text(cases[i].text, date_format(cases[i].text, cases[i].locale, zones),
                   cases[i].written);
    }
}

static void other_text_is_no_time(void **state G_GNUC_UNUSED)
{
    const char *const others[] = {"", "1772323200", "01.03.2026", "2026-02-30", "tomorrow"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_null(date_format(others[i], NULL, (struct date_zones){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_written_in_the_readers_locale_and_zone),
        cmocka_unit_test(other_text_is_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

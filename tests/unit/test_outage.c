#include "log_file.h"

#include "alertd/base/outage.h"

static void an_outage_is_told_once_and_closed_once(void **state)
{
    log_file_open(*state);
    outage_end_at("redis", NULL, 0);
    outage_report_at("redis", NULL, "refused", "none", 1 * SECOND);
    outage_report_at("redis", NULL, "timed out", "none", 30 * SECOND);
    assert_true(outage_is_open("redis", NULL));
    outage_end_at("redis", NULL, 95 * SECOND);
    outage_end_at("redis", NULL, 96 * SECOND);
    assert_false(outage_is_open("redis", NULL));

    g_autofree char *text = log_file_finish(*state);
    assert_string_equal(text, "level=error event=down peer=redis reason=refused effect=none\n"
                              "level=info event=up peer=redis down_for=94s\n");
}

static void reminders_grow_rarer_up_to_an_hour(void **state)
{
    log_file_open(*state);
    for (instant now = 0; now < 4 * HOUR; now += SECOND)
        outage_report_at("redis", NULL, NULL, NULL, now);
    outage_end_at("redis", NULL, 4 * HOUR);

    g_autoptr(GString) expected = g_string_new("level=error event=down peer=redis\n");
    static const char *const ages[] = {"60s", "3m", "7m", "15m", "31m", "1h3m", "2h3m", "3h3m"};
    for (size_t i = 0; i < G_N_ELEMENTS(ages); i++)
        g_string_append_printf(expected, "level=error event=still_down peer=redis down_for=%s\n",
                               ages[i]);
    g_string_append(expected, "level=info event=up peer=redis down_for=4h\n");
    g_autofree char *text = log_file_finish(*state);
    assert_string_equal(text, expected->str);
}

static void each_name_has_its_own_story(void **state)
{
    log_file_open(*state);
    outage_report_at("channel", "sms", NULL, NULL, 0);
    outage_report_at("channel", "email", NULL, NULL, SECOND);
    outage_end_at("channel", NULL, 2 * SECOND);
    outage_end_at("channel", "sms", 5 * SECOND);
    outage_end_at("channel", "email", 5 * SECOND);

    g_autofree char *text = log_file_finish(*state);
    assert_string_equal(text, "level=error event=down peer=channel name=sms\n"
                              "level=error event=down peer=channel name=email\n"
                              "level=info event=up peer=channel name=sms down_for=5s\n"
                              "level=info event=up peer=channel name=email down_for=4s\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_FILE_TEST(an_outage_is_told_once_and_closed_once),
        LOG_FILE_TEST(reminders_grow_rarer_up_to_an_hour),
        LOG_FILE_TEST(each_name_has_its_own_story),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

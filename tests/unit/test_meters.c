#include "alertd/core/meters.h"

#include "unit.h"

static char *written(void)
{
    GString *out = g_string_new(NULL);
    meters_write(out);
    return g_string_free(out, FALSE);
}

static void counts_from_the_first_announcement(void **state G_GNUC_UNUSED)
{
    meters_count_send("sms", "sent");
    g_autofree char *before = written();
    assert_string_equal(before, "");

    meters_announce("sms");
    meters_count_send("sms", "retry");
    meters_count_send("sms", "retry");
    meters_announce_send("sms", "retry");
    meters_announce_send("sms", "sent");
    g_autofree char *after = written();
    assert_non_null(strstr(after, "alertd_sends_total{channel=\"sms\",status=\"retry\"} 2\n"
                                  "alertd_sends_total{channel=\"sms\",status=\"sent\"} 0\n"));
}

static void a_bucket_counts_all_up_to_its_bound(void **state G_GNUC_UNUSED)
{
    meters_announce("mail");
    meters_time_attempt("mail", 10);
    meters_time_attempt("mail", 11);
    meters_time_attempt("mail", HOUR);
    g_autofree char *text = written();
    static const char *const lines[] = {
        "alertd_attempt_duration_seconds_bucket{channel=\"mail\",le=\"0.01\"} 1\n",
        "alertd_attempt_duration_seconds_bucket{channel=\"mail\",le=\"0.025\"} 2\n",
        "alertd_attempt_duration_seconds_bucket{channel=\"mail\",le=\"60\"} 2\n",
        "alertd_attempt_duration_seconds_bucket{channel=\"mail\",le=\"+Inf\"} 3\n",
        "alertd_attempt_duration_seconds_sum{channel=\"mail\"} 3600.021\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        assert_non_null(strstr(text, lines[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_from_the_first_announcement),
        cmocka_unit_test(a_bucket_counts_all_up_to_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/breaker.h"

#include "checks.h"

/* Each letter of `deliveries` is a delivery's id. */
static void note(struct breaker *breaker, enum outcome outcome, const char *deliveries)
{
    for (; *deliveries; deliveries++)
        breaker_note(breaker, outcome, (struct identifier){{*deliveries}}, false, 0);
}

static void it_takes_three_different_deliveries(void **state G_GNUC_UNUSED)
{
    struct breaker breaker = {0};
    note(&breaker, OUTCOME_CHANNEL_FAULT, "aaaababab");
    assert_false(breaker.is_open);
    note(&breaker, OUTCOME_UNKNOWN, "c");
    assert_true(breaker.is_open);
}

static void any_answer_about_a_message_clears_the_channel(void **state G_GNUC_UNUSED)
{
    const enum outcome answers[] = {OUTCOME_ACCEPTED, OUTCOME_TEMPORARY, OUTCOME_REFUSED,
                                    OUTCOME_UNSUBSCRIBED};
    struct breaker breaker = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        note(&breaker, OUTCOME_CHANNEL_FAULT, "abc");
        note(&breaker, answers[i], "d");
        note(&breaker, OUTCOME_CHANNEL_FAULT, "ef");
        assert_false(breaker.is_open);
    }
}

static void probes_slow_down_to_one_in_30_seconds(void **state G_GNUC_UNUSED)
{
    struct breaker breaker = {0};
    note(&breaker, OUTCOME_CHANNEL_FAULT, "abc");
    /* Sends that were already in flight put off no probe. */
    note(&breaker, OUTCOME_CHANNEL_FAULT, "defgh");
    assert_int_equal(breaker.probe_at, SECOND);
    for (int probe = 1; probe <= 100; probe++) {
        instant now = breaker.probe_at;
        breaker_note(&breaker, OUTCOME_CHANNEL_FAULT, (struct identifier){"p"}, true, now);
        assert_int_equal(breaker.probe_at - now, probe < 5 ? SECOND << probe : 30 * SECOND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_three_different_deliveries),
        cmocka_unit_test(any_answer_about_a_message_clears_the_channel),
        cmocka_unit_test(probes_slow_down_to_one_in_30_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

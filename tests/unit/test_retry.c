#include "alertd/core/retry.h"

#include "checks.h"

static const struct retry_policy usual = {3, SECOND, 5 * MINUTE, 24 * HOUR, ON_UNKNOWN_RESEND};
static const struct attempt temporary = {.outcome = OUTCOME_TEMPORARY};

static struct next_step after(const struct retry_policy *policy, unsigned attempts,
                              struct attempt attempt)
{
    return retry_plan(policy, (struct track_record){attempts, .refusals = attempts}, attempt);
}

static void quick_retries_double_and_slow_ones_follow(void **state G_GNUC_UNUSED)
{
    const millis waits[] = {SECOND, 2 * SECOND, 4 * SECOND, 5 * MINUTE, 5 * MINUTE};
    for (unsigned i = 0; i < G_N_ELEMENTS(waits); i++) {
        struct next_step step = after(&usual, i, temporary);
        assert_int_equal(step.status, STATUS_RETRY);
        assert_int_equal(step.wait, waits[i]);
        assert_int_equal(step.is_quick, i < 3);
    }
    assert_int_equal(after(&usual, 2, (struct attempt){OUTCOME_TEMPORARY, .chance = 1}).wait, 5000);
}

static void doubling_stops_at_retry_every(void **state G_GNUC_UNUSED)
{
    struct retry_policy eager = usual;
    eager.retries = 100;
    assert_int_equal(after(&eager, 99, temporary).wait, 5 * MINUTE);
}

static void the_provider_can_only_lengthen_a_wait(void **state G_GNUC_UNUSED)
{
    struct attempt throttled = {OUTCOME_CHANNEL_FAULT, .retry_after = 30 * SECOND};
    assert_int_equal(after(&usual, 0, throttled).wait, 30 * SECOND);
    assert_true(after(&usual, 0, throttled).is_quick);
    assert_int_equal(after(&usual, 3, throttled).wait, 5 * MINUTE);
    throttled.retry_after = HOUR;
    assert_false(after(&usual, 0, throttled).is_quick);
}

static void a_delivery_expires_unless_the_channel_is_down(void **state G_GNUC_UNUSED)
{
    struct track_record old = {.attempts = 290, .retrying = 24 * HOUR - 10};
    struct attempt attempt = {OUTCOME_CHANNEL_FAULT, .took = 9};
    assert_int_equal(retry_plan(&usual, old, attempt).spent, 9 + 5 * MINUTE);
    attempt.took = 10;
    struct next_step step = retry_plan(&usual, old, attempt);
    assert_true(step.status == STATUS_EXPIRED && step.is_final);

    struct retry_policy patient = usual;
    patient.give_up_after = FOREVER;
    assert_int_equal(retry_plan(&patient, old, attempt).status, STATUS_RETRY);
    attempt.channel_is_down = true;
    step = retry_plan(&usual, old, attempt);
    assert_true(step.status == STATUS_RETRY && step.wait == 0 && step.spent == 0);
}

static void an_unknown_is_sent_once_more_at_most(void **state G_GNUC_UNUSED)
{
    struct attempt unknown = {.outcome = OUTCOME_UNKNOWN};
    struct next_step first = after(&usual, 7, unknown);
    assert_true(first.status == STATUS_UNKNOWN && !first.is_final && first.is_quick);
    assert_true(retry_plan(&usual, (struct track_record){.unknowns = 1}, unknown).is_final);
    struct retry_policy skipping = usual;
    skipping.on_unknown = ON_UNKNOWN_SKIP;
    assert_true(after(&skipping, 0, unknown).is_final);
}

static void an_answer_is_final_even_while_the_channel_is_down(void **state G_GNUC_UNUSED)
{
    const enum outcome outcomes[] = {OUTCOME_ACCEPTED, OUTCOME_REFUSED, OUTCOME_UNSUBSCRIBED};
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        struct next_step step =
            after(&usual, 0, (struct attempt){outcomes[i], .channel_is_down = true});
        assert_true(step.is_final);
        assert_string_equal(status_name(step.status), i == 0 ? "sent" : "failed");
    }
}

static void
an_unclear_refusal_is_final_unless_the_channel_may_be_at_fault(void **state G_GNUC_UNUSED)
{
    struct attempt refused = {OUTCOME_UNCLEAR_REFUSAL, .has_witness = true};
    assert_int_equal(after(&usual, 2, refused).tier, TIER_RETRY);
    assert_int_equal(after(&usual, 3, refused).status, STATUS_FAILED);
    refused.has_witness = false;
    assert_int_equal(after(&usual, 2, refused).tier, TIER_DISPUTED);
    assert_true(after(&usual, 3, refused).awaits_witness);
    assert_int_equal(after(&usual, 4, refused).status, STATUS_FAILED);
    assert_true(retry_plan(&usual, (struct track_record){.has_missed = true}, refused).is_final);

    refused = (struct attempt){OUTCOME_UNCLEAR_REFUSAL, .channel_is_down = true};
    assert_int_equal(after(&usual, 9, refused).status, STATUS_RETRY);
    refused = (struct attempt){OUTCOME_UNCLEAR_REFUSAL, .is_by_fallback = true};
    assert_int_equal(after(&usual, 9, refused).status, STATUS_RETRY);
}

static void a_problem_of_its_own_ages_even_while_the_channel_is_down(void **state G_GNUC_UNUSED)
{
    struct attempt later = {OUTCOME_UNCLEAR_TEMPORARY, .channel_is_down = true};
    assert_int_equal(after(&usual, 3, later).spent, 0);
    later.has_witness = true;
    struct next_step step = after(&usual, 3, later);
    assert_true(step.spent == 5 * MINUTE && step.tier == TIER_RETRY);
}

static void a_fault_of_the_channel_is_never_a_problem_of_its_own(void **state G_GNUC_UNUSED)
{
    for (int witnesses = 0; witnesses < 2; witnesses++) {
        struct attempt fault = {OUTCOME_CHANNEL_FAULT, .has_witness = witnesses > 0};
        for (unsigned attempts = 0; attempts < 5; attempts++)
            assert_int_equal(after(&usual, attempts, fault).tier, TIER_DISPUTED);
        fault.outcome = OUTCOME_UNKNOWN;
        assert_int_equal(after(&usual, 1, fault).tier, TIER_DISPUTED);
    }
}

static void only_refusals_make_a_refusal_final(void **state G_GNUC_UNUSED)
{
    struct attempt refused = {OUTCOME_UNCLEAR_REFUSAL, .has_witness = true};
    struct next_step step = retry_plan(&usual, (struct track_record){.attempts = 9}, refused);
    assert_true(step.is_quick && step.is_refusal && step.wait == SECOND);
    assert_false(after(&usual, 0, temporary).is_refusal);
    refused = (struct attempt){OUTCOME_UNCLEAR_REFUSAL, .channel_is_down = true};
    assert_false(after(&usual, 0, refused).is_refusal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_retries_double_and_slow_ones_follow),
        cmocka_unit_test(a_fault_of_the_channel_is_never_a_problem_of_its_own),
        cmocka_unit_test(only_refusals_make_a_refusal_final),
        cmocka_unit_test(doubling_stops_at_retry_every),
        cmocka_unit_test(the_provider_can_only_lengthen_a_wait),
        cmocka_unit_test(a_delivery_expires_unless_the_channel_is_down),
        cmocka_unit_test(an_unknown_is_sent_once_more_at_most),
        cmocka_unit_test(an_answer_is_final_even_while_the_channel_is_down),
        cmocka_unit_test(an_unclear_refusal_is_final_unless_the_channel_may_be_at_fault),
        cmocka_unit_test(a_problem_of_its_own_ages_even_while_the_channel_is_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/policy.h"

#include "checks.h"

#define NOW (1000 * DAY)
#define ADDRESS "ann@example.com"

static const struct level levels[] = {{"empty", {"0", false}}, {"critical", {"25", true}}};
static const struct policy usual = {
    .cooldown = 48 * HOUR,
    .levels = levels,
    .level_count = G_N_ELEMENTS(levels),
    .rearm_after = HOUR,
};

static struct past_alert ago(millis age, const char *level)
{
    return (struct past_alert){.level = level, .since = NOW - age};
}

static struct judgement judge(const struct policy *policy, const char *balance,
                              struct standing standing)
{
    struct candidate candidate = {{balance, "10", 0}, .address = ADDRESS};
    return policy_judge(policy, &candidate, &standing, NOW);
}

static void the_deepest_level_reached_is_chosen_in_any_order(void **state G_GNUC_UNUSED)
{
    const char *cases[][3] = {
        {"10", "10", ""},
        {"2.51", "10", ""},
        {"2.500", "10", "critical"},
        {"0", "10", "empty"},
        {"-3", "10", "empty"},
        {"1e-20", "10", "critical"},
        {"25", "1e+2", "critical"},
        {"-100", "-100", "critical"},
        {"-Infinity", "10", "empty"},
        {"5", "Infinity", "critical"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(policy_level(&usual, (struct figures){cases[i][0], cases[i][1], 0}),
                            cases[i][2]);

    const struct level over[] = {{"over", {"100", true}}, {"far", {"150", true}}};
    struct policy above = {.when = WHEN_ABOVE, .levels = over, .level_count = 2};
    assert_string_equal(policy_level(&above, (struct figures){"14.99", "10", 0}), "over");
    assert_string_equal(policy_level(&above, (struct figures){"15", "10", 0}), "far");
}

static void a_level_that_left_the_config_is_never_cut_into(void **state G_GNUC_UNUSED)
{
    struct figures empty = {"0", "10", 0};
    assert_true(policy_is_deeper(&usual, empty, "critical"));
    assert_false(policy_is_deeper(&usual, empty, "empty"));
    assert_false(policy_is_deeper(&usual, empty, "renamed"));
}

static void the_margin_lies_on_the_healthy_side(void **state G_GNUC_UNUSED)
{
    const struct {
        enum direction when;
        struct measure margin;
        const char *threshold, *enough, *short_of_it;
    } cases[] = {
        {WHEN_BELOW, {"5", false}, "10", "15", "14.999"},
        {WHEN_BELOW, {"20", true}, "10", "12", "11.999"},
        {WHEN_BELOW, {"20", true}, "-100", "-80", "-80.01"},
        {WHEN_ABOVE, {"5", false}, "10", "5", "5.001"},
        {WHEN_ABOVE, {"20", true}, "-100", "-120", "-119"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct policy policy = {.when = cases[i].when, .rearm = cases[i].margin};
        const char *threshold = cases[i].threshold;
        assert_true(policy_rearms(&policy, (struct figures){cases[i].enough, threshold, 0}));
        assert_false(policy_rearms(&policy, (struct figures){cases[i].short_of_it, threshold, 0}));
    }
    assert_false(policy_rearms(&usual, (struct figures){"500", "10", 0}));
}

static void a_cooldown_ends_on_the_millisecond(void **state G_GNUC_UNUSED)
{
    struct judgement early = judge(&usual, "5", (struct standing){.told = ago(48 * HOUR - 1, "")});
    assert_int_equal(early.verdict, VERDICT_COOLDOWN);
    assert_int_equal(early.until, NOW + 1);
    struct judgement due = judge(&usual, "5", (struct standing){.told = ago(48 * HOUR, "")});
    assert_int_equal(due.verdict, VERDICT_SEND);
    assert_null(due.overrides_level);
}

static void a_recovery_counts_only_while_rearm_is_set(void **state G_GNUC_UNUSED)
{
    struct standing standing = {.told = {"", NOW - HOUR, .is_rearmed = true}};
    struct policy policy = usual;
    policy.cooldown = FOREVER;
    assert_true(judge(&policy, "5", standing).until >= FOREVER);
    policy.rearm.amount = "5";
    assert_int_equal(judge(&policy, "5", standing).verdict, VERDICT_SEND);
    policy.rearm_after = HOUR + 1;
    assert_int_equal(judge(&policy, "5", standing).until, NOW + 1);
    policy.cooldown = HOUR;
    assert_int_equal(judge(&policy, "5", standing).verdict, VERDICT_SEND);
}

static void a_refusal_binds_its_address_and_level(void **state G_GNUC_UNUSED)
{
    struct standing standing = {.miss = {1, 1, MISS_DEAD, "critical", ADDRESS, .at = NOW - HOUR}};
    assert_int_equal(judge(&usual, "2", standing).verdict, VERDICT_REFUSED);
    assert_string_equal(judge(&usual, "0", standing).overrides_level, "critical");

    standing.miss.count = standing.miss.dead_count = 2;
    assert_int_equal(judge(&usual, "0", standing).verdict, VERDICT_REFUSED);

    standing.miss.address = "typo@example.com";
    assert_int_equal(judge(&usual, "5", standing).verdict, VERDICT_SEND);
    standing.told = ago(2 * HOUR, "");
    assert_int_equal(judge(&usual, "5", standing).until, NOW + 46 * HOUR);
    assert_string_equal(judge(&usual, "2", standing).overrides_level, "");
}

static void last_alerted_at_yields_to_the_ledger_and_to_depth(void **state G_GNUC_UNUSED)
{
    struct candidate candidate = {{"5", "10", 0}, ADDRESS, .last_alerted_at = NOW - HOUR};
    struct standing none = {0};
    struct standing reset = {.last_told_at = NOW - HOUR};
    assert_int_equal(policy_judge(&usual, &candidate, &none, NOW).until, NOW + 47 * HOUR);
    assert_int_equal(policy_judge(&usual, &candidate, &reset, NOW).verdict, VERDICT_SEND);
    candidate.figures.balance = "0";
    assert_string_equal(policy_judge(&usual, &candidate, &none, NOW).overrides_level, "");
    candidate.figures.threshold = "0";
    assert_int_equal(policy_judge(&usual, &candidate, &none, NOW).verdict,
                     VERDICT_ALERTED_ELSEWHERE);
}

static void nothing_passes_a_mute_or_a_waiting_alert(void **state G_GNUC_UNUSED)
{
    assert_int_equal(judge(&usual, "0", (struct standing){.is_muted = true}).verdict,
                     VERDICT_MUTED);
    assert_int_equal(judge(&usual, "0", (struct standing){.pending = "id"}).verdict,
                     VERDICT_WAITING);
    for (enum verdict verdict = VERDICT_SEND; verdict <= VERDICT_NOT_DUE; verdict++)
        assert_true(verdict_name(verdict) && verdict_reason(verdict));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_level_reached_is_chosen_in_any_order),
        cmocka_unit_test(a_level_that_left_the_config_is_never_cut_into),
        cmocka_unit_test(the_margin_lies_on_the_healthy_side),
        cmocka_unit_test(a_cooldown_ends_on_the_millisecond),
        cmocka_unit_test(a_recovery_counts_only_while_rearm_is_set),
        cmocka_unit_test(a_refusal_binds_its_address_and_level),
        cmocka_unit_test(last_alerted_at_yields_to_the_ledger_and_to_depth),
        cmocka_unit_test(nothing_passes_a_mute_or_a_waiting_alert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/delivery/pacing.h"

#include "checks.h"

/* In these tests an instant and a wall time are the same number. */
#define START (1000 * SECOND)

/* Each letter of `deliveries` is the first try of one that came due at `now`. */
static void note(struct pacing *pacing, enum outcome outcome, const char *deliveries, instant now)
{
    for (; *deliveries; deliveries++) {
        struct sample sample = {
            {{*deliveries}}, outcome, .is_first_try = true, .waiting_since = now, .began = now};
        pacing_note(pacing, &sample, now);
    }
}

static void it_takes_three_different_deliveries(void **state G_GNUC_UNUSED)
{
    struct pacing pacing = {0};
    note(&pacing, OUTCOME_CHANNEL_FAULT, "aaaababab", START);
    assert_int_equal(pacing.breaker, BREAKER_CLOSED);
    note(&pacing, OUTCOME_UNKNOWN, "c", START);
    assert_int_equal(pacing.breaker, BREAKER_FAILING);
    assert_int_equal(pacing_passage(&pacing, START).open, 0);
}

static void any_answer_about_a_message_clears_a_fault(void **state G_GNUC_UNUSED)
{
    const enum outcome answers[] = {OUTCOME_ACCEPTED, OUTCOME_TEMPORARY, OUTCOME_REFUSED,
                                    OUTCOME_UNSUBSCRIBED};
    struct pacing pacing = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        note(&pacing, OUTCOME_CHANNEL_FAULT, "abc", START);
        note(&pacing, answers[i], "d", START);
        note(&pacing, OUTCOME_CHANNEL_FAULT, "ef", START);
        assert_int_equal(pacing.breaker, BREAKER_CLOSED);
    }
}

static void probes_slow_down_to_one_in_30_seconds(void **state G_GNUC_UNUSED)
{
    const enum outcome outcomes[] = {OUTCOME_CHANNEL_FAULT, OUTCOME_UNCLEAR_REFUSAL};
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        struct pacing pacing = {0};
        note(&pacing, OUTCOME_CHANNEL_FAULT, "abc", START);
        /* Sends that were already in flight put off no probe. */
        note(&pacing, OUTCOME_CHANNEL_FAULT, "defgh", START + 500);
        assert_int_equal(pacing.probe_at, START + SECOND);
        for (int probe = 1; probe <= 10000; probe++) {
            instant now = pacing.probe_at;
            assert_false(pacing_passage(&pacing, now - 1).probed);
            assert_true(pacing_passage(&pacing, now).probed);
            pacing_note(&pacing, &(struct sample){{"p"}, outcomes[i], .is_probe = true}, now);
            assert_int_equal(pacing.probe_at - now, probe < 5 ? SECOND << probe : 30 * SECOND);
        }
    }
}

static void refusals_of_all_take_it_down_once_all_were_tried(void **state G_GNUC_UNUSED)
{
    struct pacing pacing = {0};
    note(&pacing, OUTCOME_ACCEPTED, "a", START - 1);
    note(&pacing, OUTCOME_UNCLEAR_REFUSAL, "bcd", START);
    note(&pacing, OUTCOME_REFUSED, "e", START);
    pacing_review(&pacing, false, START + SECOND);
    pacing_review(&pacing, true, START + 29 * SECOND);
    assert_int_equal(pacing.breaker, BREAKER_CLOSED);

    struct pacing with_backlog = pacing;
    pacing_review(&with_backlog, true, START + 30 * SECOND);
    assert_int_equal(with_backlog.breaker, BREAKER_REFUSING);
    pacing_review(&pacing, false, START + 2 * SECOND);
    assert_int_equal(pacing.breaker, BREAKER_REFUSING);
    assert_true(pacing_handover(&pacing).tiers & TIER_BIT(TIER_DISPUTED));

    pacing_note_acceptance(&pacing, START + 3 * SECOND);
    assert_int_equal(pacing.breaker, BREAKER_CLOSED);
    assert_int_equal(pacing_handover(&pacing).tiers, 0);
}

static void refusals_beside_an_acceptance_are_the_deliveries_own(void **state G_GNUC_UNUSED)
{
    struct pacing pacing = {0};
    note(&pacing, OUTCOME_ACCEPTED, "a", START);
    note(&pacing, OUTCOME_UNCLEAR_TEMPORARY, "bcdefgh", START);
    pacing_review(&pacing, false, START + DAY);
    assert_int_equal(pacing.breaker, BREAKER_CLOSED);
}

static void only_a_long_throttle_is_an_outage(void **state G_GNUC_UNUSED)
{
    struct pacing pacing = {0};
    pacing_note(&pacing, &(struct sample){{"a"}, OUTCOME_CHANNEL_FAULT, .retry_after = 5000},
                START);
    assert_int_equal(pacing.breaker, BREAKER_CLOSED);
    assert_int_equal(pacing_passage(&pacing, START).changes_at, START + 5000);

    pacing_note(&pacing, &(struct sample){{"a"}, OUTCOME_CHANNEL_FAULT, .retry_after = DAY}, START);
    assert_int_equal(pacing.breaker, BREAKER_FAILING);
    assert_int_equal(pacing_handover(&pacing).until, START + HOUR);
    assert_false(pacing_passage(&pacing, START + MINUTE).probed);
    pacing_hurry(&pacing);
    assert_true(pacing_passage(&pacing, START + MINUTE).probed);
}

static struct sample random_sample(GRand *dice, enum outcome outcome, instant now)
{
    return (struct sample){
        .delivery = {{(char)g_rand_int_range(dice, 'a', 'z')}},
        .outcome = outcome,
        .retry_after = g_rand_int_range(dice, 0, 20) ? 0 : g_rand_int_range(dice, 0, DAY),
        .is_first_try = g_rand_boolean(dice),
        .is_probe = g_rand_boolean(dice),
        .waiting_since = now - g_rand_int_range(dice, 0, MINUTE),
        .began = now,
    };
}

static void no_reply_about_a_message_ever_stops_a_first_try(void **state G_GNUC_UNUSED)
{
    const enum outcome replies[] = {OUTCOME_UNCLEAR_TEMPORARY, OUTCOME_UNCLEAR_REFUSAL,
                                    OUTCOME_UNCLEAR_REFUSAL,   OUTCOME_TEMPORARY,
                                    OUTCOME_REFUSED,           OUTCOME_ACCEPTED};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    struct pacing pacing = {0};
    unsigned times_down = 0;
    for (instant now = START; now < START + 3 * DAY; now += g_rand_int_range(dice, 0, MINUTE)) {
        struct sample sample = random_sample(dice, PICK(dice, replies), now);
        pacing_note(&pacing, &sample, now);
        pacing_review(&pacing, g_rand_boolean(dice), now);
        assert_true(pacing_passage(&pacing, now).open & TIER_BIT(TIER_FIRST));
        assert_true(sample.outcome != OUTCOME_ACCEPTED || pacing.breaker == BREAKER_CLOSED);
        times_down += pacing.breaker == BREAKER_REFUSING;
    }
    assert_true(times_down > 100);
}

static void whatever_happens_every_tier_can_go_within_an_hour(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    struct pacing pacing = {0};
    for (instant now = START; now < START + 3 * DAY; now += g_rand_int_range(dice, 0, MINUTE)) {
        enum outcome outcome = (enum outcome)g_rand_int_range(dice, 0, OUTCOME_UNSUBSCRIBED + 1);
        struct sample sample =
            random_sample(dice, g_rand_boolean(dice) ? outcome : OUTCOME_CHANNEL_FAULT, now);
        pacing_note(&pacing, &sample, now);
        pacing_review(&pacing, false, now);

        instant at = now;
        struct passage passage = pacing_passage(&pacing, at);
        for (; (passage.open | passage.probed) != ALL_TIERS;
             passage = pacing_passage(&pacing, at)) {
            /* Meanwhile a fallback may take whatever an outage holds. */
            struct handover handover = pacing_handover(&pacing);
            assert_true(!pacing.breaker || at < pacing.throttled_until ||
                        (at < handover.until && (handover.tiers | passage.open) == ALL_TIERS));
            assert_in_range(passage.changes_at, at + 1, now + HOUR);
            at = passage.changes_at;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_three_different_deliveries),
        cmocka_unit_test(any_answer_about_a_message_clears_a_fault),
        cmocka_unit_test(probes_slow_down_to_one_in_30_seconds),
        cmocka_unit_test(refusals_of_all_take_it_down_once_all_were_tried),
        cmocka_unit_test(refusals_beside_an_acceptance_are_the_deliveries_own),
        cmocka_unit_test(only_a_long_throttle_is_an_outage),
        cmocka_unit_test(no_reply_about_a_message_ever_stops_a_first_try),
        cmocka_unit_test(whatever_happens_every_tier_can_go_within_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

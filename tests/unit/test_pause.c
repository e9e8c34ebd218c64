/* The pause after a miss, alone and over simulated months with the policy and the retry plan. */
#include "alertd/core/retry.h"
#include "checks.h"
#include "misses.h"

#define COOLDOWN (48 * HOUR)
#define SCAN (10 * MINUTE)
#define MONTHS (180 * DAY)
#define LIVES 40

static const char address[] = "ann@example.com";
static const struct policy policy = {.cooldown = COOLDOWN};
static const struct retry_policy retry = {3, SECOND, 5 * MINUTE, DAY, ON_UNKNOWN_RESEND};

static void each_miss_makes_the_pause_four_times_as_long(void **state G_GNUC_UNUSED)
{
    const millis pauses[] = {45 * MINUTE, 3 * HOUR, 12 * HOUR, 2 * DAY,
                             8 * DAY,     30 * DAY, 30 * DAY};
    for (unsigned i = 0; i < G_N_ELEMENTS(pauses); i++) {
        struct miss miss = {.count = i + 1};
        assert_int_equal(pause_after(miss, COOLDOWN), pauses[i]);
        assert_int_equal(pause_after(miss, FOREVER), pauses[i]);
        miss.kind = MISS_DEAD;
        assert_int_equal(pause_after(miss, COOLDOWN), pauses[MIN(i + 3, 6)]);
    }
    assert_int_equal(pause_after((struct miss){.count = 1000}, 90 * DAY), 90 * DAY);
}

static void the_end_of_an_outage_ends_its_pauses(void **state G_GNUC_UNUSED)
{
    assert_int_equal(pause_after((struct miss){4, .is_excused = true}, COOLDOWN), 0);
    assert_int_equal(pause_after((struct miss){9, .is_excused = true}, COOLDOWN), COOLDOWN);
}

/* A provider, for one stretch of time. */
struct conduct {
    enum outcome outcome;
    bool delivers;
    bool is_outage; /* whose end excuses each miss at once */
};

static const struct conduct working = {OUTCOME_ACCEPTED, .delivers = true};

/* One account that stays due. The arrays have a time for each. */
struct life {
    struct standing standing;
    GArray *copies, *attempts, *tellings;
};

static struct life life_new(void)
{
    return (struct life){.copies = g_array_new(false, false, sizeof(wall_time)),
                         .attempts = g_array_new(false, false, sizeof(wall_time)),
                         .tellings = g_array_new(false, false, sizeof(wall_time))};
}

static void life_clear(struct life *life)
{
    g_array_unref(life->copies);
    g_array_unref(life->attempts);
    g_array_unref(life->tellings);
}

static void scan(struct life *life, struct conduct provider, wall_time now)
{
    struct standing *standing = &life->standing;
    struct candidate candidate = {{"5", "10", 0}, .address = address};
    if (policy_judge(&policy, &candidate, standing, now).verdict != VERDICT_SEND)
        return;
    struct track_record record = {.has_missed = standing->miss.count > 0};
    for (struct next_step step = {0}; !step.is_final; record.attempts++) {
        g_array_append_val(life->attempts, now);
        if (provider.delivers)
            g_array_append_val(life->copies, now);
        step = retry_plan(&retry, record, (struct attempt){.outcome = provider.outcome});
        record.unknowns += provider.outcome == OUTCOME_UNKNOWN;
        record.refusals += step.is_refusal;
    }
    struct past_alert alert = {"", .since = now};
    if (provider.outcome == OUTCOME_ACCEPTED && provider.delivers) {
        *standing = (struct standing){.told = alert};
        g_array_append_val(life->tellings, now);
        return;
    }
    standing->miss = next_miss(standing->miss, provider.outcome, alert, address);
    standing->miss.is_excused = provider.is_outage && standing->miss.kind != MISS_DEAD;
}

static unsigned most_in_a_cooldown(const GArray *times)
{
    const wall_time *at = (void *)times->data;
    unsigned most = 0;
    for (unsigned first = 0, last = 0; last < times->len; last++) {
        while (at[last] - at[first] >= COOLDOWN)
            first++;
        most = MAX(most, last - first + 1);
    }
    return most;
}

static void copies_and_attempts_are_bounded(void **state G_GNUC_UNUSED)
{
    const enum outcome outcomes[] = {OUTCOME_UNKNOWN, OUTCOME_UNCLEAR_REFUSAL, OUTCOME_REFUSED,
                                     OUTCOME_ACCEPTED};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    for (unsigned i = 0; i < LIVES; i++) {
        struct life life = life_new();
        struct conduct provider = {.outcome = PICK(dice, outcomes)};
        provider.delivers = provider.outcome == OUTCOME_UNKNOWN;
        double outages = (i % 3) / 2.0;
        for (wall_time now = DAY; now < MONTHS; now += SCAN) {
            provider.is_outage = g_rand_double(dice) < outages;
            scan(&life, provider, now);
        }
        assert_in_range(most_in_a_cooldown(life.copies), 2 * provider.delivers, 6);
        assert_in_range(most_in_a_cooldown(life.attempts), 1, 10);
        life_clear(&life);
    }
}

static void the_reachable_are_told_in_the_end_and_never_nagged(void **state G_GNUC_UNUSED)
{
    const struct conduct conducts[] = {
        working,
        {OUTCOME_UNKNOWN, .delivers = false},
        {OUTCOME_UNKNOWN, .delivers = true, .is_outage = true},
        {OUTCOME_UNCLEAR_REFUSAL, .is_outage = true},
        {OUTCOME_UNCLEAR_REFUSAL, .is_outage = false},
        {OUTCOME_REFUSED, .delivers = false},
        {OUTCOME_ACCEPTED, .delivers = false},
    };
    const millis lengths[] = {SCAN, HOUR, 9 * HOUR, 3 * DAY, 40 * DAY};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    for (unsigned i = 0; i < LIVES; i++) {
        struct life life = life_new();
        wall_time now = DAY;
        while (now < MONTHS) {
            struct conduct provider = PICK(dice, conducts);
            for (wall_time end = now + PICK(dice, lengths); now < end; now += SCAN) {
                unsigned told = life.tellings->len;
                unsigned attempts = life.attempts->len;
                scan(&life, provider, now);
                if (told > 0 && life.attempts->len > attempts)
                    assert_true(now - g_array_index(life.tellings, wall_time, told - 1) >=
                                COOLDOWN);
            }
        }
        unsigned told = life.tellings->len;
        for (wall_time end = now + 30 * DAY; now <= end; now += SCAN)
            scan(&life, working, now);
        assert_true(life.tellings->len > told);
        life_clear(&life);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_miss_makes_the_pause_four_times_as_long),
        cmocka_unit_test(the_end_of_an_outage_ends_its_pauses),
        cmocka_unit_test(copies_and_attempts_are_bounded),
        cmocka_unit_test(the_reachable_are_told_in_the_end_and_never_nagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

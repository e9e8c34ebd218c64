#include "alertd/core/pace.h"

#include "checks.h"

#include <math.h>

#define HORIZON (3 * DAY)
#define TERMS ((struct pace_terms){.horizon = HORIZON})
#define START (20000 * DAY)

/* An account, and the daemon that watches it. */
struct watched {
    struct pace pace;
    double balance;
    wall_time now;
};

static struct watched opened(double balance)
{
    struct watched account = {.balance = balance, .now = START};
    pace_observe(&account.pace, TERMS, balance, 0, START);
    return account;
}

static struct outlook scan(struct watched *account, millis after, double change)
{
    account->balance += change;
    account->now += after;
    assert_int_equal(
        pace_observe(&account->pace, TERMS, account->balance, account->now - after, account->now),
        change != 0);
    return pace_outlook(&account->pace, TERMS, account->now);
}

static struct outlook spend(struct watched *account, int hours, double per_day)
{
    struct outlook outlook = {0};
    while (hours-- > 0)
        outlook = scan(account, HOUR, -per_day / 24);
    return outlook;
}

static void assert_pace(struct outlook outlook, double per_day, double tolerance)
{
    if (!(fabs(outlook.per_day - per_day) <= tolerance * per_day))
        fail_msg("%g a day, not %g", outlook.per_day, per_day);
}

static void even_spending_is_short_at_the_horizon(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(100.1);
    assert_int_equal(spend(&account, 3, 10).verdict, PACE_UNKNOWN);
    struct outlook outlook = spend(&account, 7 * 24 - 3, 10);
    assert_int_equal(outlook.verdict, PACE_AMPLE);
    assert_pace(outlook, 10, 1e-4);
    assert_in_range(outlook.time_left, HORIZON, HORIZON + HOUR);
    assert_int_equal(spend(&account, 1, 10).verdict, PACE_SHORT);
}

static void uneven_scans_downtime_and_top_ups_leave_the_pace(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct watched account = opened(1e6);
    spend(&account, 24, 10);
    for (int i = 0; i < 5000; i++) {
        millis after = i % 500 == 0 ? DAY : g_rand_int_range(dice, SECOND, HOUR);
        double credit = i % 37 == 0 ? g_rand_double_range(dice, 11, 500) : 0;
        assert_pace(scan(&account, after, credit - 10.0 * (double)after / DAY), 10, 0.01);
    }
}

static void a_daily_charge_is_spending_all_day(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(1000);
    for (int hour = 1; hour < 40 * 24; hour++) {
        struct outlook outlook = scan(&account, HOUR, hour % 24 == 0 ? -10 : 0);
        if (hour > 20 * 24)
            assert_pace(outlook, 10, 0.1);
    }
}

static void one_large_charge_is_no_pace_but_two_are(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(2000);
    scan(&account, HOUR, -500); /* a fee for opening it */
    assert_pace(spend(&account, 12, 10), 10, 0.01);
    spend(&account, 60 * 24, 10);
    assert_pace(scan(&account, HOUR, -300), 10, 0.01);
    assert_int_equal(scan(&account, HOUR, -300).verdict, PACE_SHORT);
}

static void a_new_pace_is_learnt_within_the_horizon(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(1e6);
    spend(&account, 30 * 24, 10);
    assert_pace(spend(&account, 2 * 24, 20), 20, 0.1);
    assert_pace(spend(&account, 40 * 24, 10), 10, 0.05);
}

static void only_a_top_up_is_a_recovery(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(100);
    assert_int_equal(spend(&account, 8 * 24, 10).verdict, PACE_SHORT);
    assert_int_equal(scan(&account, 100 * DAY, 0).verdict, PACE_UNSETTLED);
    assert_int_equal(scan(&account, HOUR, 1).verdict, PACE_UNSETTLED); /* a refund */
    assert_int_equal(spend(&account, 100 * 24, 0.15).verdict, PACE_UNSETTLED);
    assert_int_equal(scan(&account, HOUR, 10).verdict, PACE_AMPLE);
    assert_int_equal(spend(&account, 80 * 24, 0.15).verdict, PACE_AMPLE);
}

static void credit_that_is_given_back_is_no_spending(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    for (int round = 0; round < 30; round++) {
        struct watched account = opened(60);
        double held = 0, share = round % 3 ? 0.1 : 0.5;
        for (int i = 1; i < 20 * 144; i++) {
            double hold = (round == 1 ? i % 10 == 0 : g_rand_double(dice) < share) ? 3 : 0;
            struct outlook outlook = scan(&account, 10 * MINUTE, held - hold - 1.0 / 144);
            held = hold;
            assert_int_not_equal(outlook.verdict, PACE_SHORT);
            if (i > 5 * 144)
                assert_pace(outlook, 1, round == 1 ? 0.15 : 1);
        }
    }
}

static void a_hold_hides_no_spending_for_long(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(110);
    spend(&account, 10 * 24, 1);
    scan(&account, HOUR, -50);
    assert_pace(scan(&account, HOUR, 50), 1, 0.01);
    assert_int_equal(spend(&account, 6, 100).verdict, PACE_SHORT);
}

static void a_top_up_in_a_burst_is_no_hold(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(500);
    spend(&account, 10 * 24, 1);
    for (int i = 0; i < 12; i++)
        scan(&account, 10 * MINUTE, -30);
    assert_int_equal(scan(&account, 10 * MINUTE, 200).verdict, PACE_SHORT);
}

static void no_forecast_counts_beyond_a_reset(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(100);
    spend(&account, 8 * 24, 10);
    struct pace_terms terms = {HORIZON, .resets_at = account.now + 47 * HOUR};
    struct outlook outlook = pace_outlook(&account.pace, terms, account.now);
    assert_true(outlook.verdict == PACE_AMPLE && outlook.time_left == FOREVER);
    terms.resets_at += 2 * HOUR;
    assert_int_equal(pace_outlook(&account.pace, terms, account.now).verdict, PACE_SHORT);
}

static void a_pace_that_knows_no_holds_unpacks(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(100);
    spend(&account, 24, 10);
    unsigned char bytes[PACE_PACKED_SIZE];
    pace_pack(&account.pace, bytes);
    assert_false(pace_unpack(&account.pace, bytes, 44));
    assert_true(pace_unpack(&account.pace, bytes, 48));
    assert_pace(spend(&account, 1, 10), 10, 0.01);
}

static void an_idle_account_lasts_for_ever(void **state G_GNUC_UNUSED)
{
    struct watched account = opened(5);
    struct outlook outlook = scan(&account, DAY, 0);
    assert_int_equal(outlook.verdict, PACE_AMPLE);
    assert_true(outlook.time_left == FOREVER);
    assert_false(pace_observe(&account.pace, TERMS, 4, 0, START - SECOND));
}

static void any_series_packs_and_waiting_never_makes_it_short(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (int round = 0; round < 500; round++) {
        double scale = round % 10 ? 10 : pow(10, g_rand_int_range(dice, -300, 300));
        struct watched account = opened(100 * scale);
        for (int i = 0; i < 30; i++) {
            millis after = (millis)pow(10, g_rand_double_range(dice, 0, 9));
            double fall = scale * pow(10, g_rand_double_range(dice, -3, 1.5));
            struct outlook outlook = scan(&account, after, i % 7 == 6 ? fall : -fall);
            assert_true(isfinite(outlook.per_day) && outlook.time_left >= 0);
            for (millis wait = MINUTE; outlook.verdict != PACE_SHORT && wait < 99 * DAY; wait *= 5)
                assert_int_not_equal(pace_outlook(&account.pace, TERMS, account.now + wait).verdict,
                                     PACE_SHORT);
        }
        unsigned char bytes[PACE_PACKED_SIZE];
        struct pace copy;
        pace_pack(&account.pace, bytes);
        assert_true(pace_unpack(&copy, bytes, sizeof bytes));
        assert_memory_equal(&copy, &account.pace, sizeof bytes);
        memset(bytes + PACE_PACKED_SIZE - 4, 0xff, 4);
        assert_false(pace_unpack(&copy, bytes, sizeof bytes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_spending_is_short_at_the_horizon),
        cmocka_unit_test(uneven_scans_downtime_and_top_ups_leave_the_pace),
        cmocka_unit_test(a_daily_charge_is_spending_all_day),
        cmocka_unit_test(one_large_charge_is_no_pace_but_two_are),
        cmocka_unit_test(a_new_pace_is_learnt_within_the_horizon),
        cmocka_unit_test(only_a_top_up_is_a_recovery),
        cmocka_unit_test(credit_that_is_given_back_is_no_spending),
        cmocka_unit_test(a_hold_hides_no_spending_for_long),
        cmocka_unit_test(a_top_up_in_a_burst_is_no_hold),
        cmocka_unit_test(no_forecast_counts_beyond_a_reset),
        cmocka_unit_test(a_pace_that_knows_no_holds_unpacks),
        cmocka_unit_test(an_idle_account_lasts_for_ever),
        cmocka_unit_test(any_series_packs_and_waiting_never_makes_it_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

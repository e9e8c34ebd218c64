#include "alertd/core/amount.h"

#include "checks.h"

static int sign(int64_t value)
{
    return (value > 0) - (value < 0);
}

static void only_finite_decimals_are_valid(void **state G_GNUC_UNUSED)
{
    const char *valid[] = {"0", "-4.50", "+3", ".5", "5.", "1e+20", "1E-7", "1e999", "1e-999"};
    const char *invalid[] = {NULL,  "",      "-",    ".",      "NaN",     "Infinity",
                             "1e",  "1e+-2", "1e 2", "1e1000", "1e-1000", "1e99999999999999999999",
                             " 1",  "1 ",    "1,5",  "$5",     "0x10",    "1.2.3",
                             "--1", "e5"};
    for (size_t i = 0; i < G_N_ELEMENTS(valid); i++)
        assert_true(amount_is_valid(valid[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++)
        assert_false(amount_is_valid(invalid[i]));
    g_autofree char *digits = repeat("9", 1001);
    assert_false(amount_is_valid(digits));
    assert_true(amount_is_valid(digits + 1));
}

static void comparison_is_exact(void **state G_GNUC_UNUSED)
{
    const char *rising[] = {"-1e30",
                            "-10",
                            "-9.99",
                            "-1e-30",
                            "0",
                            "0.1",
                            "0.10000000000000000001",
                            "10",
                            "10.01",
                            "9007199254740992",
                            "9007199254740993",
                            "1e+20"};
    for (int i = 0; i < (int)G_N_ELEMENTS(rising); i++) {
        for (int j = 0; j < (int)G_N_ELEMENTS(rising); j++)
            assert_int_equal(sign(amount_compare(rising[i], rising[j])), sign(i - j));
    }
    assert_int_equal(amount_compare("-0.00", "0"), 0);
    assert_int_equal(amount_compare("1.50e2", "0150.000"), 0);
}

static void tidying_drops_only_what_is_noise(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"4.5000", "4.50"}, {"4", "4"},         {"4.5", "4.5"},     {"4.12500", "4.125"},
        {"100", "100"},     {"-0.000", "0.00"}, {"-0", "0"},        {"+007.10", "7.10"},
        {".5", "0.5"},      {"5.", "5"},        {"1.5e+3", "1500"}, {"-1e-05", "-0.00001"},
        {"0e9", "0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], amount_tidy(cases[i][0]), cases[i][1]);
}

static void rounding_is_half_away_from_zero(void **state G_GNUC_UNUSED)
{
    const char *to_cents[][2] = {
        {"2.675", "2.68"},  {"-2.675", "-2.68"}, {"2.67499", "2.67"}, {"999.995", "1000.00"},
        {"-0.004", "0.00"}, {"-0.005", "-0.01"}, {"4", "4.00"},       {"1e-9", "0.00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(to_cents); i++)
        check_text(to_cents[i][0], amount_round(to_cents[i][0], 2), to_cents[i][1]);
    check_text("-0.5", amount_round("-0.5", 0), "-1");
    check_text("-0.4", amount_round("-0.4", 0), "0");
}

static void arithmetic_keeps_every_digit(void **state G_GNUC_UNUSED)
{
    check_text("sum", amount_add("0.1", "0.2"), "0.3");
    check_text("sum", amount_add("1e20", "0.01"), "100000000000000000000.01");
    check_text("sum", amount_add("-1.50", "1.5"), "0.00");
    check_text("difference", amount_subtract("5", "7.25"), "-2.25");
    check_text("share", amount_share("10.01", "12.5"), "1.25125");
    check_text("share", amount_share("-10", "0"), "0.00");
}

static void a_carry_runs_through_the_longest_amount(void **state G_GNUC_UNUSED)
{
    g_autofree char *nines = repeat("9", 999);
    g_autofree char *zeros = repeat("0", 999);
    g_autofree char *power = g_strconcat("1", zeros, NULL);
    g_autofree char *square = g_strconcat(nines + 1, "8", zeros + 2, ".01", NULL);
    g_autofree char *almost = g_strconcat(nines, ".5", NULL);
    check_text("sum", amount_add(nines, "1"), power);
    check_text("difference", amount_subtract("1e999", "1"), nines);
    check_text("share", amount_share(nines, nines), square);
    check_text("rounding", amount_round(almost, 0), power);
}

/* `thousandths`, in one of the spellings that mean the same. */
static char *spell(GRand *dice, int64_t thousandths)
{
    const char *minus = thousandths < 0 ? "-" : "";
    int64_t size = ABS(thousandths);
    if (g_rand_boolean(dice))
        return g_strdup_printf("%s%" G_GINT64_FORMAT "e-3", minus, size);
    return g_strdup_printf("%s%" G_GINT64_FORMAT ".%03d%s", minus, size / 1000, (int)(size % 1000),
                           g_rand_boolean(dice) ? "00" : "");
}

/* Frees `result`. The C library reads it, so that the check does not lean on amount.c. */
static void check_value(char *result, int64_t units, int exponent)
{
    g_autofree char *expected = g_strdup_printf("%" G_GINT64_FORMAT "e%d", units, exponent);
    if (g_ascii_strtod(result, NULL) != g_ascii_strtod(expected, NULL) ||
        (units == 0 && *result == '-'))
        fail_msg("%s is not %s", result, expected);
    g_free(result);
}

static void arithmetic_agrees_with_integers(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    const gint32 ranges[] = {10, 2000, 10000000};
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        gint32 range = PICK(dice, ranges);
        int64_t a = g_rand_int_range(dice, -range, range);
        int64_t b = g_rand_int_range(dice, -range, range);
        g_autofree char *left = spell(dice, a);
        g_autofree char *right = spell(dice, b);
        assert_int_equal(sign(amount_compare(left, right)), sign(a - b));
        check_value(amount_add(left, right), a + b, -3);
        check_value(amount_subtract(left, right), a - b, -3);
        check_value(amount_share(left, right), a * b, -8);
        check_value(amount_tidy(left), a, -3);
        check_value(amount_round(left, 2), (a + (a < 0 ? -5 : 5)) / 10, -2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_finite_decimals_are_valid),
        cmocka_unit_test(comparison_is_exact),
        cmocka_unit_test(tidying_drops_only_what_is_noise),
        cmocka_unit_test(rounding_is_half_away_from_zero),
        cmocka_unit_test(arithmetic_keeps_every_digit),
        cmocka_unit_test(a_carry_runs_through_the_longest_amount),
        cmocka_unit_test(arithmetic_agrees_with_integers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

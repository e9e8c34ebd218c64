#include "alertd/core/money.h"

#include "alertd/core/amount.h"
#include "checks.h"

#define NBSP "\u00a0"

static void a_locale_writes_a_currency_its_own_way(void **state G_GNUC_UNUSED)
{
    const char *cases[][4] = {
        {"1234.5", "EUR", "de", "1.234,50" NBSP "€"},
        {"500.00", "JPY", NULL, "¥500"},
        {"-4.5", " usd ", "en-us", "-$4.50"},
        {"1234567.5", "INR", "en-in", "₹12,34,567.50"},
        {"1.2345", "KWD", "xx", "KWD" NBSP "1.235"},
        {"2.665", "USD", NULL, "$2.67"},
        {"12345678901234567890.125", "USD", NULL, "$12,345,678,901,234,567,890.13"},
        {"1e+3", "BRL", "pt-br", "R$" NBSP "1.000,00"},
        {"0.004", "USD", NULL, "$0.004"},
        {"-0.000", "USD", NULL, "$0.00"},
        {"1234.5", "credits", "de", "1.234,5 credits"},
        {"-1234.5", "$", NULL, "-$1,234.50"},
        {"1234.5", "€", "de", "1.234,50" NBSP "€"},
        {"12345650", "JPY", "ja", "￥12,345,650"},
        {"1234", NULL, NULL, "1,234"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], money_format(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

static void amounts_have_their_currencys_decimals(void **state G_GNUC_UNUSED)
{
    const char *cases[][4] = {
        {"500.00", "JPY", NULL, "JPY" NBSP "500"},
        {"4.5", "$", NULL, "$4.50"},
        {"3.3333333333333333", "$", "es-cl", "$3,33"},
        {"4.5", "MOP$", NULL, "MOP$4.50"},
        {"4.5", "bhd", NULL, "BHD" NBSP "4.500"},
        {"5000.00", "₩", NULL, "₩5,000"},
        {"500.00", "¥", "ja", "¥500"},
        {"4.5", "￥", "zh-cn", "￥4.50"},
        {"4.5", "¥", NULL, "¥4.50"},
        {"1234.5", "EUR", "fr", "1\u202f234,50" NBSP "EUR"},
        {"-0.001234", "USD", NULL, "-USD" NBSP "0.0012"},
        {"0.4", "JPY", NULL, "JPY" NBSP "0.4"},
        {"0.12345678", "BTC", NULL, "0.12345678 BTC"},
        {"3.3333333333333333", NULL, NULL, "3.33"},
        {"5", " ", NULL, "5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], money_format_code(cases[i][0], cases[i][1], cases[i][2]),
                   cases[i][3]);
}

static void an_amount_keeps_its_sign_and_stays_near(void **state G_GNUC_UNUSED)
{
    const char *const codes[] = {"JPY", "USD", "KWD", "points"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        g_autofree char *amount = g_strdup_printf("%de%d", g_rand_int_range(dice, -999, 1000),
                                                  g_rand_int_range(dice, -20, 3));
        g_autofree char *money = money_format(amount, PICK(dice, codes), NULL);
        g_auto(GStrv) digits = g_regex_split_simple("[^-.0-9]", money, 0, 0);
        g_autofree char *shown = g_strjoinv("", digits);
        g_autofree char *error = amount_subtract(shown, amount);
        assert_int_equal(CLAMP(amount_compare(shown, "0"), -1, 1),
                         CLAMP(amount_compare(amount, "0"), -1, 1));
        assert_true(amount_compare(error + (*error == '-'), "0.5") <= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_locale_writes_a_currency_its_own_way),
        cmocka_unit_test(amounts_have_their_currencys_decimals),
        cmocka_unit_test(an_amount_keeps_its_sign_and_stays_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

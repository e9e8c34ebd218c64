/* Input: two amounts, one a line. */
#include "alertd/core/amount.h"

#include "fuzz.h"

static void check_equal(char *result, const char *expected)
{
    g_assert(amount_compare(result, expected) == 0);
    g_assert(*result != '-' || strpbrk(result, "123456789"));
    g_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    HALVES input = halves_of(data, size);
    const char *left = input.first, *right = input.second;
    if (!amount_is_valid(left) || !amount_is_valid(right))
        return 0;
    g_autofree char *difference = amount_subtract(left, right);
    g_assert((amount_compare(left, right) < 0) == (*difference == '-'));
    g_autofree char *share = amount_share(right, left);
    if (amount_is_valid(difference))
        check_equal(amount_add(difference, right), left);
    if (amount_is_valid(share))
        check_equal(amount_share(left, right), share);
    check_equal(amount_tidy(left), left);

    g_autofree char *rounded = amount_round(left, 2);
    g_autofree char *least = amount_subtract(left, "0.005");
    g_autofree char *most = amount_add(left, "0.005");
    g_assert(amount_compare(least, rounded) <= 0 && amount_compare(rounded, most) <= 0);
    return 0;
}

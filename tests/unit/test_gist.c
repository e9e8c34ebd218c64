/* Which replies count as one reason. */
#include "alertd/core/gist.h"
#include "checks.h"

#include <inttypes.h>

static void assert_gist(const char *reply, const char *clean, const char *expected)
{
    g_autofree char *gist = gist_of(reply, clean);
    assert_string_equal(gist, expected);
}

static void codes_and_words_stay(void **state G_GNUC_UNUSED)
{
    const char *replies[] = {"550 5.7.26 invalid: host 192.0.2.1 is listed", "undelivered 30034",
                             "isv.BUSINESS_LIMIT_CONTROL 触发号码天级流控Permits:10",
                             "HTTP 400 {\"code\":21408,\"status\":400}", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        assert_gist(replies[i], "+15550000001", replies[i]);
}

static void addresses_and_ids_go(void **state G_GNUC_UNUSED)
{
    assert_gist("550 <Ann@example.com> forwards to b@example.org", "ann@example.com",
                "550 <***> forwards to ***");
    assert_gist("号码13800000000不存在", "+8613800000000", "号码***不存在");
    assert_gist("{\"code\":7,\"message_id\": 12,\"RequestId\":\"abc\"} id=1o-2", NULL,
                "{\"code\":7,\"message_id\": ***,\"RequestId\":\"***\"} id=***");
    assert_gist("no \xff", NULL, "no \xef\xbf\xbd");
}

static void replies_that_differ_in_address_and_id_are_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        uint32_t n = g_rand_int(random);
        g_autofree char *phone = g_strdup_printf("+1555%07" PRIu32, n % 10000000);
        g_autofree char *reply =
            g_strdup_printf("21408 no route to %s (SM%08" PRIx32 "0, a%d-2002b%08" PRIx32 ".%d)",
                            phone + n % 3, n, i, ~n, i);
        assert_gist(reply, i % 2 ? phone : NULL, "21408 no route to *** (***, ***)");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_and_words_stay),
        cmocka_unit_test(addresses_and_ids_go),
        cmocka_unit_test(replies_that_differ_in_address_and_id_are_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

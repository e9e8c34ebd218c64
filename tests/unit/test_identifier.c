#include "unit.h"

#include "alertd/base/identifier.h"

#include <string.h>

#define IN_2026 ((wall_time)1767603600000)
#define IN_2100 ((wall_time)4102444800000)

static void ids_rise_even_if_the_clock_stands_or_goes_back(void **state)
{
    (void)state;
    struct identifier last = identifier_new(IN_2026);
    for (int i = 0; i < 30000; i++) {
        struct identifier id = identifier_new(IN_2026 + i / 1000 - i % 3);
        assert_int_equal(strspn(id.text, "0123456789abcdefghjkmnpqrstvwxyz"), 16);
        assert_true(strcmp(last.text, id.text) < 0);
        last = id;
    }
}

static void a_floor_parts_one_millisecond_from_the_next(void **state)
{
    (void)state;
    for (wall_time time = IN_2100; time < IN_2100 + 200; time++) {
        struct identifier id = identifier_new(time);
        assert_true(strcmp(identifier_floor(time).text, id.text) <= 0);
        assert_true(strcmp(id.text, identifier_floor(time + 1).text) < 0);
    }
    assert_true(strcmp(identifier_floor(IN_2026).text, identifier_floor(IN_2100).text) < 0);
    assert_string_equal(identifier_floor(-1).text, "0000000000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_rise_even_if_the_clock_stands_or_goes_back),
        cmocka_unit_test(a_floor_parts_one_millisecond_from_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

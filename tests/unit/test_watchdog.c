#include "unit.h"

#include "alertd/base/thread.h"
#include "alertd/base/watchdog.h"

static void a_thread_is_missed_some_minutes_after_its_promise(void **state)
{
    (void)state;
    struct watchdog *watchdog = watchdog_new();
    instant now = clock_now();
    assert_true(watchdog_is_content(watchdog, now + 24 * HOUR));

    watchdog_expect(watchdog, HOUR);
    assert_true(watchdog_is_content(watchdog, now + HOUR + MINUTE));
    assert_false(watchdog_is_content(watchdog, now + HOUR + 5 * MINUTE));
    watchdog_expect(watchdog, 2 * HOUR);
    assert_true(watchdog_is_content(watchdog, now + 2 * HOUR));
    watchdog_rest(watchdog);
    assert_true(watchdog_is_content(watchdog, now + 24 * HOUR));
    watchdog_free(watchdog);
}

static void *promise_and_vanish(void *watchdog)
{
    watchdog_expect(watchdog, 0);
    return NULL;
}

static void a_busy_thread_does_not_cover_for_a_stuck_one(void **state)
{
    (void)state;
    struct watchdog *watchdog = watchdog_new();
    pthread_join(thread_start("stuck", promise_and_vanish, watchdog), NULL);
    watchdog_expect(watchdog, HOUR);
    watchdog_rest(watchdog);
    assert_false(watchdog_is_content(watchdog, clock_now() + 5 * MINUTE));
    watchdog_free(watchdog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_is_missed_some_minutes_after_its_promise),
        cmocka_unit_test(a_busy_thread_does_not_cover_for_a_stuck_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

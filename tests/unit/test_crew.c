#include "alertd/base/crew.h"
#include "unit.h"

struct shop {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned orders, working, done, tools;
    unsigned together; /* each piece of work waits until this many have begun */
    instant opens_at;
};

static instant serve(void *owner, void **tool)
{
    struct shop *shop = owner;
    if (shop->orders == 0)
        return FOREVER;
    if (clock_now() < shop->opens_at)
        return shop->opens_at;
    shop->tools += *tool == NULL;
    *tool = shop;
    shop->orders--;
    shop->working++;
    pthread_cond_broadcast(&shop->changed);
    while (shop->working < shop->together)
        pthread_cond_wait(&shop->changed, &shop->lock);
    shop->done++;
    return CREW_AGAIN;
}

static void return_tool(void *tool)
{
    struct shop *shop = tool;
    pthread_mutex_lock(&shop->lock);
    shop->tools--;
    pthread_cond_broadcast(&shop->changed);
    pthread_mutex_unlock(&shop->lock);
}

static struct crew *open_shop(struct shop *shop, millis linger)
{
    pthread_mutex_init(&shop->lock, NULL);
    condition_init(&shop->changed);
    pthread_mutex_lock(&shop->lock);
    return crew_new((struct trade){"test", serve, return_tool, linger}, shop, &shop->lock);
}

static void close_shop(struct shop *shop, struct crew *crew)
{
    crew_join(crew);
    pthread_mutex_unlock(&shop->lock);
    crew_free(crew);
}

static void idle_threads_end_and_new_work_starts_others(void **state)
{
    (void)state;
    struct shop shop = {0};
    struct crew *crew = open_shop(&shop, 1);
    for (unsigned round = 1; round <= 3; round++) {
        shop.orders = 4;
        shop.together = 4 * round;
        crew_wake(crew, 4);
        instant limit = clock_now() + 20 * SECOND;
        while (shop.done < shop.together || shop.tools > 0)
            assert_true(condition_wait(&shop.changed, &shop.lock, limit));
    }
    close_shop(&shop, crew);
}

static void work_that_is_expected_is_done_before_the_end(void **state)
{
    (void)state;
    struct shop shop = {.orders = 5, .opens_at = clock_now() + 30};
    struct crew *crew = open_shop(&shop, 1);
    crew_wake(crew, 1);
    close_shop(&shop, crew);
    assert_int_equal(shop.done, 5);
    assert_int_equal(shop.tools, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_threads_end_and_new_work_starts_others),
        cmocka_unit_test(work_that_is_expected_is_done_before_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

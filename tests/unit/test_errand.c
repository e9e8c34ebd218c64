#include "unit.h"

#include "alertd/base/errand.h"

#include <poll.h>

struct chore {
    struct latch *may_end, *ended, *discarded;
};

static bool await(const struct latch *latch)
{
    return deadline_wait(deadline_after(MINUTE, NULL), latch_fd(latch), POLLIN, NULL);
}

static void run(void *argument)
{
    const struct chore *chore = argument;
    await(chore->may_end);
    latch_set(chore->ended);
}

static void discard(void *argument)
{
    const struct chore *chore = argument;
    latch_set(chore->discarded);
}

static void an_errand_that_ends_in_time_gives_its_argument_back(void **state G_GNUC_UNUSED)
{
    OWNED(latch) may_end = latch_new();
    OWNED(latch) ended = latch_new();
    OWNED(latch) discarded = latch_new();
    struct chore chore = {may_end, ended, discarded};
    latch_set(may_end);
    assert_true(errand_run("chore", run, discard, &chore, deadline_after(MINUTE, NULL), NULL));
    assert_true(latch_is_set(ended));
    assert_false(latch_is_set(discarded));
}

static void a_late_errand_discards_its_argument_when_it_ends(void **state G_GNUC_UNUSED)
{
    OWNED(latch) may_end = latch_new();
    OWNED(latch) ended = latch_new();
    OWNED(latch) discarded = latch_new();
    struct chore chore = {may_end, ended, discarded};
    g_autoptr(GError) error = NULL;
    assert_false(errand_run("chore", run, discard, &chore, deadline_after(1, NULL), &error));
    assert_int_equal(error->code, ERROR_UNREACHABLE);
    assert_false(latch_is_set(discarded));

    latch_set(may_end);
    assert_true(await(discarded));
    assert_true(latch_is_set(ended));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_errand_that_ends_in_time_gives_its_argument_back),
        cmocka_unit_test(a_late_errand_discards_its_argument_when_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

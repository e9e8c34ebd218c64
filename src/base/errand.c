#include "alertd/base/errand.h"

#include "alertd/base/thread.h"

#include <poll.h>
#include <stdatomic.h>

struct errand {
    void (*run)(void *argument);
    void (*discard)(void *argument);
    void *argument;
    struct latch *done;
    atomic_bool is_left; /* by the thread, or by a caller that has given up */
};

static atomic_uint running;

static void errand_free(struct errand *errand)
{
    latch_free(errand->done);
    g_free(errand);
}

/* The second to leave cleans up. */
static void leave(struct errand *errand)
{
    if (!atomic_exchange(&errand->is_left, true))
        return;
    errand->discard(errand->argument);
    errand_free(errand);
}

static void *run_thread(void *argument)
{
    struct errand *errand = argument;
    errand->run(errand->argument);
    latch_set(errand->done);
    leave(errand);
    running--;
    return NULL;
}

bool errand_run(const char *name, void (*run)(void *argument), void (*discard)(void *argument),
                void *argument, struct deadline deadline, GError **error)
{
    struct errand *errand = g_new(struct errand, 1);
    *errand =
        (struct errand){.run = run, .discard = discard, .argument = argument, .done = latch_new()};
    running++;
    pthread_t thread = thread_start(name, run_thread, errand);
    if (!deadline_wait(deadline, latch_fd(errand->done), POLLIN, error)) {
        pthread_detach(thread);
        leave(errand);
        return false;
    }
    pthread_join(thread, NULL);
    errand_free(errand);
    return true;
}

bool errands_are_running(void)
{
    return running > 0;
}

#include "alertd/base/latch.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* poll() does not count a suspend, so a long wait looks at the clock this often. */
#define LONGEST_POLL (10 * SECOND)

struct latch {
    pthread_mutex_t lock; /* keeps the flag and the descriptor in step */
    atomic_bool is_set;
    int fd;
};

struct latch *latch_new(void)
{
    struct latch *latch = g_new0(struct latch, 1);
    pthread_mutex_init(&latch->lock, NULL);
    latch->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (latch->fd < 0)
        g_error("eventfd: %s", g_strerror(errno));
    return latch;
}

void latch_free(struct latch *latch)
{
    /* A waiter may get here while the thread that woke it is still inside latch_set(). */
    pthread_mutex_lock(&latch->lock);
    close(latch->fd);
    pthread_mutex_unlock(&latch->lock);
    pthread_mutex_destroy(&latch->lock);
    g_free(latch);
}

void latch_set(struct latch *latch)
{
    pthread_mutex_lock(&latch->lock);
    if (!atomic_exchange(&latch->is_set, true))
        eventfd_write(latch->fd, 1);
    pthread_mutex_unlock(&latch->lock);
}

void latch_clear(struct latch *latch)
{
    eventfd_t count;
    pthread_mutex_lock(&latch->lock);
    if (atomic_exchange(&latch->is_set, false))
        eventfd_read(latch->fd, &count);
    pthread_mutex_unlock(&latch->lock);
}

bool latch_is_set(const struct latch *latch)
{
    return latch && atomic_load(&latch->is_set);
}

int latch_fd(const struct latch *latch)
{
    return latch ? latch->fd : -1;
}

struct deadline deadline_after(millis length, const struct latch *stop)
{
    return (struct deadline){.at = clock_now() + length, .stop = stop};
}

bool deadline_check(struct deadline deadline, GError **error)
{
    if (latch_is_set(deadline.stop))
        return error_set(error, ERROR_STOPPED, "stopped");
    if (clock_now() >= deadline.at)
        return error_set(error, ERROR_UNREACHABLE, "timed out");
    return true;
}

bool deadline_wait(struct deadline deadline, int fd, short events, GError **error)
{
    while (deadline_check(deadline, error)) {
        struct pollfd watched[] = {
            {.fd = fd, .events = events},
            {.fd = latch_fd(deadline.stop), .events = POLLIN},
        };
        millis left = deadline.at - clock_now();
        poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(left, 0, LONGEST_POLL));
        if (watched[0].revents)
            return true;
    }
    return false;
}

bool deadline_sleep(struct deadline deadline)
{
    deadline_wait(deadline, -1, 0, NULL);
    return !latch_is_set(deadline.stop);
}

#include "alertd/base/crew.h"

#include <glib.h>

struct crew {
    struct trade trade;
    void *owner;
    pthread_mutex_t *lock;
    pthread_cond_t woken, ended;
    unsigned members; /* threads that will look for work again */
    unsigned threads; /* those, and the ones that are about to end */
    bool is_closing;
    bool must_join;
    pthread_t last_ended;
};

struct crew *crew_new(struct trade trade, void *owner, pthread_mutex_t *lock)
{
    struct crew *crew = g_new(struct crew, 1);
    *crew = (struct crew){.trade = trade, .owner = owner, .lock = lock};
    condition_init(&crew->woken);
    condition_init(&crew->ended);
    return crew;
}

void crew_free(struct crew *crew)
{
    pthread_cond_destroy(&crew->woken);
    pthread_cond_destroy(&crew->ended);
    g_free(crew);
}

static void work(struct crew *crew, void **tool)
{
    for (instant leave_at = clock_now() + crew->trade.linger;;) {
        instant next = crew->trade.step(crew->owner, tool);
        if (next == CREW_AGAIN)
            leave_at = clock_now() + crew->trade.linger;
        else if (next >= FOREVER && (crew->is_closing || clock_now() >= leave_at))
            return;
        else
            condition_wait(&crew->woken, crew->lock, next < FOREVER ? next : leave_at);
    }
}

/* Each thread joins the one that ended before it, so that only the last is left to join. */
static void join_last(struct crew *crew)
{
    if (crew->must_join)
        pthread_join(crew->last_ended, NULL);
    crew->must_join = false;
}

static void *run(void *argument)
{
    struct crew *crew = argument;
    void *tool = NULL;
    pthread_mutex_lock(crew->lock);
    work(crew, &tool);
    crew->members--;
    pthread_mutex_unlock(crew->lock);
    if (tool)
        crew->trade.free_tool(tool);

    pthread_mutex_lock(crew->lock);
    join_last(crew);
    crew->last_ended = pthread_self();
    crew->must_join = true;
    crew->threads--;
    pthread_cond_signal(&crew->ended);
    pthread_mutex_unlock(crew->lock);
    return NULL;
}

void crew_wake(struct crew *crew, unsigned count)
{
    for (unsigned i = 0; i < MIN(count, crew->members); i++)
        pthread_cond_signal(&crew->woken);
    for (; crew->members < count && !crew->is_closing; crew->members++, crew->threads++)
        thread_start(crew->trade.name, run, crew);
}

void crew_join(struct crew *crew)
{
    crew->is_closing = true;
    while (crew->threads > 0) {
        pthread_cond_broadcast(&crew->woken);
        pthread_cond_wait(&crew->ended, crew->lock);
    }
    join_last(crew);
}

#include "alertd/base/watchdog.h"

#include <glib.h>
#include <pthread.h>

/* Covers the round trips to PostgreSQL and Redis around what a thread said it would do. */
#define MARGIN (2 * MINUTE)

struct watchdog {
    pthread_mutex_t lock;
    GHashTable *promises; /* from a thread to the instant by which it will be back */
};

/* Its address names the calling thread. */
static _Thread_local char this_thread;

struct watchdog *watchdog_new(void)
{
    struct watchdog *watchdog = g_new(struct watchdog, 1);
    pthread_mutex_init(&watchdog->lock, NULL);
    watchdog->promises = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return watchdog;
}

void watchdog_free(struct watchdog *watchdog)
{
    g_hash_table_unref(watchdog->promises);
    pthread_mutex_destroy(&watchdog->lock);
    g_free(watchdog);
}

void watchdog_expect(struct watchdog *watchdog, millis length)
{
    instant limit = clock_now() + length + MARGIN;
    pthread_mutex_lock(&watchdog->lock);
    g_hash_table_insert(watchdog->promises, &this_thread, g_memdup2(&limit, sizeof limit));
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_rest(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    g_hash_table_remove(watchdog->promises, &this_thread);
    pthread_mutex_unlock(&watchdog->lock);
}

static gboolean is_broken(void *thread, void *limit, void *now)
{
    (void)thread;
    return *(instant *)limit < *(instant *)now;
}

bool watchdog_is_content(struct watchdog *watchdog, instant now)
{
    pthread_mutex_lock(&watchdog->lock);
    bool is_content = !g_hash_table_find(watchdog->promises, is_broken, &now);
    pthread_mutex_unlock(&watchdog->lock);
    return is_content;
}

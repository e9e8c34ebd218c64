#include "hosting.h"

#include <pthread.h>

struct hosting {
    struct workers *workers;
    struct guard *guard;

    pthread_mutex_t lock; /* guards the rest */
    struct config *config;
    struct engine *engine;
    struct link_key link_key; /* the last that an engine had: the next one needs a moment */
    bool has_link_key;
    bool is_stopping;
};

struct hosting *hosting_new(void)
{
    struct hosting *hosting = g_new0(struct hosting, 1);
    hosting->workers = workers_new();
    hosting->guard = guard_new(hosting->workers);
    pthread_mutex_init(&hosting->lock, NULL);
    return hosting;
}

void hosting_free(struct hosting *hosting)
{
    guard_free(hosting->guard);
    workers_free(hosting->workers);
    g_clear_pointer(&hosting->config, config_free);
    pthread_mutex_destroy(&hosting->lock);
    g_free(hosting);
}

struct workers *hosting_workers(struct hosting *hosting)
{
    return hosting->workers;
}

void hosting_set_config(struct hosting *hosting, struct config *config)
{
    pthread_mutex_lock(&hosting->lock);
    g_clear_pointer(&hosting->config, config_free);
    hosting->config = config;
    pthread_mutex_unlock(&hosting->lock);
}

struct config *hosting_take_config(struct hosting *hosting)
{
    pthread_mutex_lock(&hosting->lock);
    struct config *config = config_ref(hosting->config);
    pthread_mutex_unlock(&hosting->lock);
    return config;
}

/* Under the lock. */
static void copy_link_key(struct hosting *hosting)
{
    const struct link_key *key = hosting->engine ? engine_link_key(hosting->engine) : NULL;
    if (key)
        hosting->link_key = *key;
    hosting->has_link_key |= key != NULL;
}

bool hosting_link_key(struct hosting *hosting, struct link_key *key)
{
    pthread_mutex_lock(&hosting->lock);
    copy_link_key(hosting);
    *key = hosting->link_key;
    bool has_key = hosting->has_link_key;
    pthread_mutex_unlock(&hosting->lock);
    return has_key;
}

void hosting_watch(struct hosting *hosting, struct engine *engine)
{
    pthread_mutex_lock(&hosting->lock);
    copy_link_key(hosting);
    hosting->engine = engine;
    pthread_mutex_unlock(&hosting->lock);
}

void hosting_stop(struct hosting *hosting)
{
    pthread_mutex_lock(&hosting->lock);
    hosting->is_stopping = true;
    pthread_mutex_unlock(&hosting->lock);
}

struct guard *hosting_guard(struct hosting *hosting)
{
    return hosting->guard;
}

bool hosting_is_alive(struct hosting *hosting)
{
    pthread_mutex_lock(&hosting->lock);
    bool is_alive = engine_makes_progress(hosting->engine);
    pthread_mutex_unlock(&hosting->lock);
    return is_alive;
}

bool hosting_is_ready(struct hosting *hosting)
{
    pthread_mutex_lock(&hosting->lock);
    bool is_ready = !hosting->is_stopping && engine_has_begun(hosting->engine);
    pthread_mutex_unlock(&hosting->lock);
    return is_ready;
}

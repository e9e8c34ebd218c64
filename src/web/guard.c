#include "guard.h"

#include "alertd/ops/ops.h"

#include <pthread.h>

#define PAUSE ((millis)200)
#define MOST_KNOWN 4096

struct guard {
    struct workers *workers;
    pthread_mutex_t lock;
    GHashTable *known; /* "CLIENT NAME" for each that has shown a right token */
};

struct guard *guard_new(struct workers *workers)
{
    struct guard *guard = g_new(struct guard, 1);
    guard->workers = workers;
    pthread_mutex_init(&guard->lock, NULL);
    guard->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return guard;
}

void guard_free(struct guard *guard)
{
    g_hash_table_unref(guard->known);
    pthread_mutex_destroy(&guard->lock);
    g_free(guard);
}

static void refuse_after_a_pause(struct exchange *exchange)
{
    deadline_sleep(deadline_after(PAUSE, exchange->ops->stop));
    exchange_add_header(exchange, "WWW-Authenticate", "Bearer error=\"invalid_token\"");
    exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                    "the token is wrong, or the session has ended");
}

static bool recognise(struct guard *guard, const char *client, const char *name, bool may_be_new)
{
    g_autofree char *key = g_strjoin(" ", client, name, NULL);
    pthread_mutex_lock(&guard->lock);
    bool is_known = g_hash_table_contains(guard->known, key);
    if (!is_known && may_be_new) {
        if (g_hash_table_size(guard->known) >= MOST_KNOWN)
            g_hash_table_remove_all(guard->known);
        g_hash_table_add(guard->known, g_steal_pointer(&key));
    }
    pthread_mutex_unlock(&guard->lock);
    return is_known || may_be_new;
}

bool guard_admit(struct guard *guard, struct exchange *exchange, const struct access_token *claimed)
{
    bool is_flooded = !workers_have_room(guard->workers, LANE_GUESSES, exchange->client);
    if (claimed && recognise(guard, exchange->client, claimed->name, !is_flooded)) {
        exchange->access = claimed;
        return true;
    }
    if (!is_flooded) {
        exchange_then(exchange, LANE_GUESSES, refuse_after_a_pause);
        return false;
    }
    exchange_add_header(exchange, "Retry-After", "15");
    return exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                           "too many wrong tokens have been tried; wait a moment");
}

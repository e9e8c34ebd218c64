#include "alertd/store/subscription.h"

#include "alertd/base/thread.h"
#include "loan.h"
#include "query.h"
#include "source_link.h"

#include <poll.h>

#define TIMEOUT (10 * SECOND)
/* After this much silence the server is asked whether it is still there. */
#define SILENCE (30 * SECOND)

/* The thread that listens to one database, for as long as it has subscriptions. */
struct hub {
    char *url, *password;
    pthread_t thread;
    struct latch *changed, *stop;
    GQueue subscriptions;
    GError *failure; /* which ended it */
};

struct subscription {
    struct hub *hub;
    const struct latch *stop;
    struct latch *news;
    char *names[3]; /* ends in NULL */
    enum {
        UNASKED,
        ASKED,
        LISTENING
    } stage;
    GHashTable *payloads;
    bool has_overflowed;
};

/* Guards the hubs and their subscriptions. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue hubs; /* those that have neither failed nor been left */

static bool listen_for_newcomers(struct hub *hub, PGconn *link, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    pthread_mutex_lock(&lock);
    for (GList *at = hub->subscriptions.head; at; at = at->next) {
        struct subscription *it = at->data;
        if (it->stage == UNASKED) {
            /* The config allows no quote. */
            g_string_append_printf(sql, "LISTEN \"%s\"; LISTEN \"%s\";", it->names[0],
                                   it->names[1]);
            it->stage = ASKED;
        }
    }
    pthread_mutex_unlock(&lock);
    return sql->len == 0 || query_do(link, sql->str, deadline_after(TIMEOUT, hub->stop), error);
}

static void note(struct subscription *subscription, const PGnotify *notification)
{
    if (!g_strv_contains((const char *const *)subscription->names, notification->relname))
        return;
    if (g_hash_table_size(subscription->payloads) < MOST_PAYLOADS)
        g_hash_table_add(subscription->payloads, g_strdup(notification->extra));
    else if (!g_hash_table_contains(subscription->payloads, notification->extra))
        subscription->has_overflowed = true;
}

/* Reads on for as long as notifications keep coming, so that a burst is judged as one. */
static bool gather(struct hub *hub, PGconn *link, GError **error)
{
    bool has_found = true;
    for (instant enough = clock_now() + SECOND; has_found && clock_now() < enough;) {
        if (!PQconsumeInput(link))
            return query_lost(link, error);
        has_found = false;
        pthread_mutex_lock(&lock);
        for (PGnotify *notification; (notification = PQnotifies(link)); has_found = true) {
            for (GList *at = hub->subscriptions.head; at; at = at->next)
                note(at->data, notification);
            PQfreemem(notification);
        }
        pthread_mutex_unlock(&lock);
    }
    return true;
}

static void wake_subscribers(struct hub *hub)
{
    pthread_mutex_lock(&lock);
    for (GList *at = hub->subscriptions.head; at; at = at->next) {
        struct subscription *it = at->data;
        if (hub->failure || it->stage == ASKED || g_hash_table_size(it->payloads) > 0)
            latch_set(it->news);
        if (!hub->failure && it->stage == ASKED)
            it->stage = LISTENING;
    }
    pthread_mutex_unlock(&lock);
}

static bool relay(struct hub *hub, PGconn *link, GError **error)
{
    latch_clear(hub->changed);
    if (!deadline_check(deadline_after(TIMEOUT, hub->stop), error) ||
        !listen_for_newcomers(hub, link, error) || !gather(hub, link, error))
        return false;
    wake_subscribers(hub);
    return deadline_wait(deadline_after(SILENCE, hub->changed), PQsocket(link), POLLIN, NULL) ||
           latch_is_set(hub->changed) ||
           query_do(link, "SELECT", deadline_after(TIMEOUT, hub->stop), error);
}

static void *run_hub(void *argument)
{
    struct hub *hub = argument;
    struct loan loan = {{hub->url, hub->password, .must_be_primary = true}, .use = USE_LISTEN};
    GError *failure = NULL;
    if (loan_begin(&loan, deadline_after(TIMEOUT, hub->stop), &failure))
        while (relay(hub, loan.link, &failure))
            continue;
    loan_close(&loan);
    pthread_mutex_lock(&lock);
    hub->failure = failure;
    g_queue_remove(&hubs, hub);
    pthread_mutex_unlock(&lock);
    wake_subscribers(hub);
    return NULL;
}

/* With the lock. */
static struct hub *hub_for(struct server server)
{
    for (GList *at = hubs.head; at; at = at->next) {
        struct hub *hub = at->data;
        if (g_str_equal(hub->url, server.url) && g_strcmp0(hub->password, server.password) == 0)
            return hub;
    }
    struct hub *hub = g_new(struct hub, 1);
    *hub = (struct hub){g_strdup(server.url), g_strdup(server.password), .changed = latch_new(),
                        .stop = latch_new()};
    hub->thread = thread_start("notify", run_hub, hub);
    g_queue_push_tail(&hubs, hub);
    return hub;
}

static void hub_free(struct hub *hub)
{
    latch_set(hub->stop);
    latch_set(hub->changed);
    pthread_join(hub->thread, NULL);
    latch_free(hub->stop);
    latch_free(hub->changed);
    g_error_free(hub->failure);
    g_free(hub->url);
    g_free(hub->password);
    g_free(hub);
}

/* Returns with the lock, also if it fails. */
static bool await_news(struct subscription *subscription, GError **error)
{
    bool has_news = deadline_wait(deadline_after(FOREVER, subscription->stop),
                                  latch_fd(subscription->news), POLLIN, error);
    pthread_mutex_lock(&lock);
    const GError *failure = subscription->hub->failure;
    if (has_news && failure)
        g_propagate_error(error, g_error_copy(failure));
    return has_news && !failure;
}

struct subscription *subscription_new(struct source *source, const struct rule *rule,
                                      GError **error)
{
    struct subscription *subscription = g_new(struct subscription, 1);
    *subscription = (struct subscription){
        .stop = source_stop(source),
        .news = latch_new(),
        /* NOTIFY folds a name to lower case, and pg_notify() does not. */
        .names = {g_strdup(rule->listen), g_ascii_strdown(rule->listen, -1)},
        .payloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    pthread_mutex_lock(&lock);
    subscription->hub = hub_for(source_server(source, rule));
    g_queue_push_tail(&subscription->hub->subscriptions, subscription);
    latch_set(subscription->hub->changed);
    pthread_mutex_unlock(&lock);

    bool is_listening = await_news(subscription, error);
    pthread_mutex_unlock(&lock);
    if (!is_listening)
        g_clear_pointer(&subscription, subscription_free);
    return subscription;
}

void subscription_free(struct subscription *subscription)
{
    struct hub *hub = subscription->hub;
    pthread_mutex_lock(&lock);
    g_queue_remove(&hub->subscriptions, subscription);
    bool is_last = hub->subscriptions.length == 0;
    if (is_last)
        g_queue_remove(&hubs, hub);
    pthread_mutex_unlock(&lock);
    if (is_last)
        hub_free(hub);
    latch_free(subscription->news);
    g_hash_table_unref(subscription->payloads);
    g_free(subscription->names[0]);
    g_free(subscription->names[1]);
    g_free(subscription);
}

GPtrArray *subscription_wait(struct subscription *subscription, bool *overflowed, GError **error)
{
    GPtrArray *distinct = NULL;
    if (await_news(subscription, error)) {
        latch_clear(subscription->news);
        distinct = g_ptr_array_new_with_free_func(g_free);
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, subscription->payloads);
        for (void *payload; g_hash_table_iter_next(&iterator, &payload, NULL);)
            g_ptr_array_add(distinct, payload);
        g_hash_table_steal_all(subscription->payloads);
        *overflowed = subscription->has_overflowed;
        subscription->has_overflowed = false;
    }
    pthread_mutex_unlock(&lock);
    return distinct;
}

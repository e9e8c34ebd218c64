#include "workers.h"

#include "alertd/base/crew.h"
#include "stores.h"

/* A worker that has had nothing to do for this long ends, and closes its connections. */
#define LINGER MINUTE

static const struct lane_size {
    const char *thread_name;
    unsigned threads, waiting;
} sizes[LANE_COUNT] = {
    [LANE_PUBLIC] = {"web public", 4, 1024},  [LANE_STATUS] = {"web status", 1, 64},
    [LANE_QUICK] = {"web quick", 3, 256},     [LANE_SLOW] = {"web slow", 2, 64},
    [LANE_GUESSES] = {"web guesses", 1, 128},
};

struct lane {
    struct workers *workers;
    struct crew *crew;
    GQueue waiting; /* of struct task */
    unsigned busy;
};

struct workers {
    pthread_mutex_t lock;
    struct latch *stop;
    struct lane each[LANE_COUNT];
};

static void run_step(struct exchange *exchange, struct stores *stores)
{
    g_autoptr(GError) error = NULL;
    if (latch_is_set(stores->stop))
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "alertd is stopping");
    else if (!(exchange->ops = stores_open(stores, exchange, &error)))
        exchange_refuse(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", error->message);
    else
        exchange->step(exchange);
    exchange->ops = NULL;
}

static instant serve(void *owner, void **stores)
{
    struct lane *lane = owner;
    struct task *task = g_queue_pop_head(&lane->waiting);
    if (!task)
        return FOREVER;
    lane->busy++;
    pthread_mutex_unlock(&lane->workers->lock);
    if (!*stores)
        *stores = g_memdup2(&(struct stores){.stop = lane->workers->stop}, sizeof(struct stores));
    run_step(task->exchange, *stores);
    task->hand_back(task);
    pthread_mutex_lock(&lane->workers->lock);
    lane->busy--;
    return CREW_AGAIN;
}

static void free_stores(void *stores)
{
    stores_close(stores);
    g_free(stores);
}

struct workers *workers_new(void)
{
    struct workers *workers = g_new0(struct workers, 1);
    pthread_mutex_init(&workers->lock, NULL);
    workers->stop = latch_new();
    for (size_t i = 0; i < LANE_COUNT; i++) {
        workers->each[i].workers = workers;
        struct trade trade = {sizes[i].thread_name, serve, free_stores, LINGER};
        workers->each[i].crew = crew_new(trade, &workers->each[i], &workers->lock);
    }
    return workers;
}

void workers_stop(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    latch_set(workers->stop);
    for (size_t i = 0; i < LANE_COUNT; i++)
        crew_join(workers->each[i].crew);
    pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        crew_free(workers->each[i].crew);
    latch_free(workers->stop);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

/* Under the lock. */
static bool has_room(const struct lane *lane, unsigned places, const char *caller)
{
    unsigned held = 0;
    for (const GList *link = lane->waiting.head; link; link = link->next)
        held += g_str_equal(exchange_caller(((struct task *)link->data)->exchange), caller);
    return lane->waiting.length + held < places;
}

bool workers_have_room(struct workers *workers, enum lane_name name, const char *caller)
{
    pthread_mutex_lock(&workers->lock);
    bool answer = has_room(&workers->each[name], sizes[name].waiting, caller);
    pthread_mutex_unlock(&workers->lock);
    return answer;
}

bool workers_submit(struct workers *workers, struct task *task)
{
    enum lane_name name = task->exchange->lane;
    struct lane *lane = &workers->each[name];
    pthread_mutex_lock(&workers->lock);
    bool is_stopping = latch_is_set(workers->stop);
    bool is_taken = !is_stopping && has_room(lane, MIN(sizes[name].waiting, task->most_waiting),
                                             exchange_caller(task->exchange));
    if (is_taken) {
        g_queue_push_tail(&lane->waiting, task);
        crew_wake(lane->crew, MIN(lane->busy + lane->waiting.length, sizes[name].threads));
    }
    pthread_mutex_unlock(&workers->lock);
    if (is_taken)
        return true;
    exchange_add_header(task->exchange, "Retry-After", "5");
    return exchange_refuse(task->exchange,
                           name == LANE_GUESSES ? MHD_HTTP_TOO_MANY_REQUESTS
                                                : MHD_HTTP_SERVICE_UNAVAILABLE,
                           is_stopping ? "alertd is stopping" : "too many requests are waiting");
}

#include "workers.h"

#include "alertd/base/thread.h"
#include "stores.h"

#define MOST_WORKERS 4
/* A worker that has had nothing to do for this long closes its connections. */
#define LINGER MINUTE

static const struct lane_size {
    const char *thread_name;
    unsigned threads, waiting;
} sizes[LANE_COUNT] = {
    [LANE_PUBLIC] = {"web public", MOST_WORKERS, 1024},
    [LANE_STATUS] = {"web status", 1, 64},
    [LANE_QUICK] = {"web quick", 3, 256},
    [LANE_SLOW] = {"web slow", 2, 64},
    [LANE_GUESSES] = {"web guesses", 1, 128},
};

struct lane {
    struct workers *workers;
    pthread_cond_t has_work;
    GQueue waiting; /* of struct task */
    pthread_t threads[MOST_WORKERS];
    unsigned started, busy;
};

struct workers {
    pthread_mutex_t lock;
    struct latch *stop;
    struct lane each[LANE_COUNT];
};

struct workers *workers_new(void)
{
    struct workers *workers = g_new0(struct workers, 1);
    pthread_mutex_init(&workers->lock, NULL);
    workers->stop = latch_new();
    for (size_t i = 0; i < LANE_COUNT; i++) {
        workers->each[i].workers = workers;
        condition_init(&workers->each[i].has_work);
    }
    return workers;
}

void workers_stop(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    latch_set(workers->stop);
    pthread_mutex_unlock(&workers->lock);
    for (struct lane *lane = workers->each; lane < workers->each + LANE_COUNT; lane++) {
        pthread_cond_broadcast(&lane->has_work);
        for (unsigned i = 0; i < lane->started; i++)
            pthread_join(lane->threads[i], NULL);
    }
}

void workers_free(struct workers *workers)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        pthread_cond_destroy(&workers->each[i].has_work);
    latch_free(workers->stop);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

/* NULL if none has come by `until`, or none will. */
static struct task *take_task(struct lane *lane, instant until)
{
    struct workers *workers = lane->workers;
    pthread_mutex_lock(&workers->lock);
    while (lane->waiting.length == 0 && !latch_is_set(workers->stop) &&
           condition_wait(&lane->has_work, &workers->lock, until))
        continue;
    struct task *task = g_queue_pop_head(&lane->waiting);
    lane->busy += task != NULL;
    pthread_mutex_unlock(&workers->lock);
    return task;
}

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

static void *work(void *argument)
{
    struct lane *lane = argument;
    struct workers *workers = lane->workers;
    struct stores stores = {.stop = workers->stop};
    for (;;) {
        bool is_stopping = latch_is_set(workers->stop);
        struct task *task = take_task(lane, clock_now() + LINGER);
        if (task) {
            run_step(task->exchange, &stores);
            pthread_mutex_lock(&workers->lock);
            lane->busy--;
            pthread_mutex_unlock(&workers->lock);
            task->hand_back(task);
            continue;
        }
        stores_close(&stores);
        if (is_stopping)
            return NULL;
    }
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
        if (lane->started < MIN(lane->busy + lane->waiting.length, sizes[name].threads))
            lane->threads[lane->started++] = thread_start(sizes[name].thread_name, work, lane);
        pthread_cond_signal(&lane->has_work);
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

#include "ear.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/store/listener.h"
#include "review.h"
#include "timer.h"

/* For more accounts than this at once, a scan is cheaper. */
#define MOST_ACCOUNTS 2000

struct ear {
    struct engine *engine;
    const struct rule *rule;
    struct listener *listener; /* NULL while there is no connection */
    pthread_t thread;
};

static void report(const struct ear *ear, const GError *error)
{
    if (!error)
        outage_end("listen", ear->rule->name);
    else if (error->code != ERROR_STOPPED)
        outage_report("listen", ear->rule->name, error->message, "alerts wait for the next scan");
}

static bool connect_ear(struct ear *ear)
{
    g_autoptr(GError) error = NULL;
    ear->listener = listener_new(ear->engine->source, ear->rule, &error);
    report(ear, error);
    return ear->listener != NULL;
}

static void hear(struct ear *ear, struct gate *gate)
{
    bool overflowed = false;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ids = listener_wait(ear->listener, MOST_ACCOUNTS, &overflowed, &error);
    if (!ids) {
        report(ear, error);
        g_clear_pointer(&ear->listener, listener_free);
    } else if (overflowed || g_ptr_array_find_with_equal_func(ids, "", g_str_equal, NULL) ||
               (ids->len > 0 && !review_some(ear->engine, ear->rule, gate, ids, NULL))) {
        /* What made the check fail will be told by the scan. */
        timer_hurry(ear->engine, ear->rule);
    }
    watchdog_rest(ear->engine->watchdog);
}

static void *run_ear(void *argument)
{
    struct ear *ear = argument;
    struct engine *engine = ear->engine;
    OWNED(gate) gate = gate_new(&engine->config->redis, engine->stop);
    while (!latch_is_set(engine->stop)) {
        if (ear->listener)
            hear(ear, gate);
        else if (engine_pause(engine, PAUSE_AFTER_FAILURE) && connect_ear(ear))
            timer_hurry(engine, ear->rule);
    }
    g_clear_pointer(&ear->listener, listener_free);
    return NULL;
}

struct ear *ear_open(struct engine *engine, const struct rule *rule)
{
    struct ear *ear = g_new0(struct ear, 1);
    ear->engine = engine;
    ear->rule = rule;
    connect_ear(ear);
    ear->thread = thread_start("listen", run_ear, ear);
    return ear;
}

void ear_close(struct ear *ear)
{
    pthread_join(ear->thread, NULL);
    g_free(ear);
}

#include "notifications.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/scan/review.h"
#include "alertd/store/subscription.h"

struct notifications {
    struct runtime *runtime;
    const struct rule *rule;
    void (*ask_for_scan)(void *context);
    void *context;
    struct subscription *subscription; /* NULL while there is no connection */
    pthread_t thread;
};

static void report(const struct rule *rule, const GError *error)
{
    if (!error)
        outage_end("listen", rule->name);
    else if (error->code != ERROR_STOPPED)
        outage_report("listen", rule->name, error->message, "alerts wait for the next scan");
}

static bool subscribe(struct notifications *self)
{
    g_autoptr(GError) error = NULL;
    self->subscription = subscription_new(self->runtime->source, self->rule, &error);
    report(self->rule, error);
    return self->subscription != NULL;
}

static void check_next_burst(struct notifications *self, struct gate *gate)
{
    bool overflowed = false;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ids = subscription_wait(self->subscription, &overflowed, &error);
    if (!ids) {
        report(self->rule, error);
        g_clear_pointer(&self->subscription, subscription_free);
        return;
    }
    bool needs_scan = overflowed || g_ptr_array_find_with_equal_func(ids, "", g_str_equal, NULL);
    /* If the check fails, the scan that makes up for it logs why. */
    if (!needs_scan && ids->len > 0 &&
        !review_some(self->runtime, self->rule, gate, ids, &needs_scan, NULL))
        needs_scan = true;
    if (needs_scan)
        self->ask_for_scan(self->context);
    watchdog_rest(self->runtime->watchdog);
}

static void *run(void *argument)
{
    struct notifications *self = argument;
    struct runtime *runtime = self->runtime;
    OWNED(gate) gate = gate_new(runtime->prefix, runtime->stop);
    while (!latch_is_set(runtime->stop)) {
        if (self->subscription)
            check_next_burst(self, gate);
        else if (runtime_pause(runtime, PAUSE_AFTER_FAILURE) && subscribe(self))
            self->ask_for_scan(self->context);
    }
    g_clear_pointer(&self->subscription, subscription_free);
    return NULL;
}

struct notifications *notifications_start(struct runtime *runtime, const struct rule *rule,
                                          void (*ask_for_scan)(void *context), void *context)
{
    struct notifications *self = g_new(struct notifications, 1);
    *self = (struct notifications){runtime, rule, ask_for_scan, .context = context};
    subscribe(self);
    self->thread = thread_start("listen", run, self);
    return self;
}

void notifications_join(struct notifications *notifications)
{
    pthread_join(notifications->thread, NULL);
    g_free(notifications);
}

#include "escalation.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/scan/review.h"
#include "alertd/store/ledger_escalation.h"

#define POLL_EVERY ((millis)500)

struct escalation {
    struct runtime *runtime;
    const struct rule *rule;
    pthread_t thread;
};

bool escalation_is_configured(const struct rule *rule)
{
    for (size_t i = 0; i < rule->channel_count; i++)
        if (rule->channels[i].escalates_to)
            return true;
    return false;
}

bool escalation_step(struct runtime *runtime, const struct rule *rule, struct gate *gate)
{
    watchdog_expect(runtime->watchdog, 0);
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    g_autoptr(GArray) pending_escalations =
        ledger_take_pending_escalations(runtime->ledger, rule, text, NULL);
    if (!pending_escalations || pending_escalations->len == 0)
        return false;

    g_autoptr(GError) error = NULL;
    if (review_escalations(runtime, rule, gate, pending_escalations, &error) &&
        ledger_drop_pending_escalations(runtime->ledger, pending_escalations, &error))
        outage_end("escalation", rule->name);
    else if (error->code != ERROR_STOPPED)
        outage_report("escalation", rule->name, error->message, "escalations wait");
    return error == NULL;
}

static void *run(void *argument)
{
    struct escalation *self = argument;
    struct runtime *runtime = self->runtime;
    OWNED(gate) gate = gate_new(runtime->prefix, runtime->stop);
    bool was_busy;
    do {
        was_busy = escalation_step(runtime, self->rule, gate);
        watchdog_rest(runtime->watchdog);
    } while (runtime_pause(runtime, was_busy ? 0 : POLL_EVERY));
    return NULL;
}

struct escalation *escalation_start(struct runtime *runtime, const struct rule *rule)
{
    struct escalation *self = g_new(struct escalation, 1);
    *self = (struct escalation){.runtime = runtime, .rule = rule};
    self->thread = thread_start("escalation", run, self);
    return self;
}

void escalation_join(struct escalation *escalation)
{
    pthread_join(escalation->thread, NULL);
    g_free(escalation);
}

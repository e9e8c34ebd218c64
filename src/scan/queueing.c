#include "queueing.h"

#include "alertd/store/ledger_escalation.h"

bool queue_alerts(struct subject *subject, struct pool *pool, GError **error)
{
    if (!subject_notify(subject, error))
        return false;
    for (guint i = 0; i < subject->observers->len; i++) {
        if (subject_observer(subject, i)->judgement.verdict == VERDICT_SEND) {
            pool_notify(pool, subject->rule->ledger_name);
            break;
        }
    }
    return true;
}

bool skip_delay_of_escalated(const struct subject *subject, struct pool *pool, GError **error)
{
    g_autoptr(GPtrArray) deliveries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) channels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < subject->observers->len; i++) {
        const struct observer *observer = subject_observer(subject, i);
        if (observer->escalated_from && observer->standing.pending) {
            g_ptr_array_add(deliveries, g_strdup(observer->standing.pending));
            g_ptr_array_add(channels, g_strdup(observer->escalated_from->ledger_name));
        }
    }
    bool has_changed = false;
    if (deliveries->len > 0 &&
        !ledger_skip_delay(subject->ledger, deliveries, channels, &has_changed, error))
        return false;
    if (has_changed)
        pool_notify(pool, subject->rule->ledger_name);
    return true;
}

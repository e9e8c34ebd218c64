#include "arrival.h"

void arrival_clear(struct arrival *arrival)
{
    event_clear(&arrival->event);
    g_clear_pointer(&arrival->key, g_free);
    g_clear_pointer(&arrival->refusal, g_free);
    g_clear_pointer(&arrival->routes, g_array_unref);
    g_clear_pointer(&arrival->record.deliveries, g_array_unref);
    g_clear_pointer(&arrival->postponement, g_free);
    g_clear_pointer(&arrival->rules, g_free);
    arrival->is_repeat = false;
}

void arrivals_clear(struct arrival *arrivals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arrival_clear(&arrivals[i]);
}

bool arrival_is_done(const struct arrival *arrival)
{
    return !arrival->postponement && !arrival->rules;
}

bool arrival_is_live(const struct arrival *arrival)
{
    return !arrival->refusal && arrival_is_done(arrival);
}

void arrival_refuse(struct arrival *arrival, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!arrival->refusal)
        arrival->refusal = g_utf8_make_valid(reason, -1);
}

bool arrival_needs(const struct arrival *arrival, const struct rule *rule, bool only_rechecks)
{
    for (guint i = 0; arrival_is_live(arrival) && i < arrival->routes->len; i++) {
        const struct route *route = g_array_index(arrival->routes, const struct route *, i);
        if (route->recheck == rule || (!only_rechecks && route->accounts == rule))
            return true;
    }
    return false;
}

GPtrArray *arrivals_accounts(const struct arrival *arrivals, size_t count, const struct rule *rule,
                             bool only_rechecks)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        if (arrival_needs(arrival, rule, only_rechecks) &&
            !g_hash_table_contains(seen, arrival->event.account)) {
            g_ptr_array_add(ids, g_strdup(arrival->event.account));
            g_hash_table_add(seen, ids->pdata[ids->len - 1]);
        }
    }
    return ids;
}

void arrival_log(const struct arrival *arrival)
{
    if (!arrival_is_done(arrival))
        return;
    const struct event *event = &arrival->event;
    const GArray *deliveries = arrival->record.deliveries;
    unsigned queued = 0;
    for (guint i = 0; i < deliveries->len; i++)
        queued += g_array_index(deliveries, struct routed_delivery, i).is_recorded;

    /* Debug, unless something was dropped: each delivery logs its own line, and some events come
     * with every charge. */
    enum log_level level = queued < deliveries->len ? LEVEL_INFO : LEVEL_DEBUG;
    const char *status = arrival->routes->len > 0 ? "routed" : "filtered";
    if (arrival->is_repeat)
        status = "repeat";
    if (arrival->refusal) {
        status = "dead";
        level = LEVEL_WARN;
    }
    if (log_wants(level))
        LOG(level, "event", TEXT("type", event->type), TEXT("event_id", event->id),
            TEXT("account", event->account), TEXT("status", status), NUMBER("queued", queued),
            NUMBER("suppressed", deliveries->len - queued), TEXT("reason", arrival->refusal));
}

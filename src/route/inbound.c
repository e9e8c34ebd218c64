#include "inbound.h"

void inbound_clear(struct inbound *inbound)
{
    event_clear(&inbound->event);
    g_clear_pointer(&inbound->key, g_free);
    g_clear_pointer(&inbound->refusal, g_free);
    g_clear_pointer(&inbound->routes, g_array_unref);
    g_clear_pointer(&inbound->record.deliveries, g_array_unref);
    g_clear_pointer(&inbound->postponement, g_free);
    g_clear_pointer(&inbound->rules, g_free);
    inbound->is_repeat = false;
}

void inbounds_clear(struct inbound *inbounds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        inbound_clear(&inbounds[i]);
}

bool inbound_is_done(const struct inbound *inbound)
{
    return !inbound->postponement && !inbound->rules;
}

bool inbound_is_live(const struct inbound *inbound)
{
    return !inbound->refusal && inbound_is_done(inbound);
}

void inbound_refuse(struct inbound *inbound, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!inbound->refusal)
        inbound->refusal = g_utf8_make_valid(reason, -1);
}

bool inbound_needs(const struct inbound *inbound, const struct rule *rule, bool only_rechecks)
{
    for (guint i = 0; inbound_is_live(inbound) && i < inbound->routes->len; i++) {
        const struct route *route = g_array_index(inbound->routes, const struct route *, i);
        if (route->recheck == rule || (!only_rechecks && route->accounts == rule))
            return true;
    }
    return false;
}

GPtrArray *inbounds_accounts(const struct inbound *inbounds, size_t count, const struct rule *rule,
                             bool only_rechecks)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct inbound *inbound = inbounds; inbound < inbounds + count; inbound++) {
        if (inbound_needs(inbound, rule, only_rechecks) &&
            !g_hash_table_contains(seen, inbound->event.account)) {
            g_ptr_array_add(ids, g_strdup(inbound->event.account));
            g_hash_table_add(seen, ids->pdata[ids->len - 1]);
        }
    }
    return ids;
}

void inbound_log(const struct inbound *inbound)
{
    if (!inbound_is_done(inbound))
        return;
    const struct event *event = &inbound->event;
    const GArray *deliveries = inbound->record.deliveries;
    unsigned queued = 0;
    for (guint i = 0; i < deliveries->len; i++)
        queued += g_array_index(deliveries, struct routed_delivery, i).is_recorded;

    /* Debug, unless something was dropped: each delivery logs its own line, and some events come
     * with every charge. */
    enum log_level level = queued < deliveries->len ? LEVEL_INFO : LEVEL_DEBUG;
    const char *status = inbound->routes->len > 0 ? "routed" : "filtered";
    if (inbound->is_repeat)
        status = "repeat";
    if (inbound->refusal) {
        status = "dead";
        level = LEVEL_WARN;
    }
    if (log_wants(level))
        LOG(level, "event", TEXT("type", event->type), TEXT("event_id", event->id),
            TEXT("account", event->account), TEXT("status", status), NUMBER("queued", queued),
            NUMBER("suppressed", deliveries->len - queued), TEXT("reason", inbound->refusal));
}

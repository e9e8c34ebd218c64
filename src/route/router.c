#include "router.h"

#include "alertd/delivery/pool.h"
#include "alertd/scan/review.h"
#include "alertd/scan/timer.h"
#include "cooldown.h"
#include "direct.h"
#include "plan.h"

void routing_wake_pool(void *context, const char *delivery G_GNUC_UNUSED, const char *channel_name,
                       const char *origin)
{
    struct runtime *runtime = context;
    const struct channel *channel = config_channel_in_ledger(runtime->config, channel_name);
    if (channel)
        pool_notify(runtime_pool(runtime, channel), origin);
}

struct routing routing_of(struct runtime *runtime, struct timers *timers, struct gate *gate)
{
    return (struct routing){runtime, gate, .timers = timers, .on_waiting = routing_wake_pool,
                            .context = runtime};
}

struct routing routing_deferred(struct runtime *runtime)
{
    return (struct routing){runtime, .defers_queries = true, .on_waiting = routing_wake_pool,
                            .context = runtime};
}

static void inbound_begin(struct inbound *inbound)
{
    inbound->routes = g_array_new(false, false, sizeof(const struct route *));
    inbound->record.deliveries = routed_deliveries_new();
}

static bool record(const struct routing *routing, struct inbound *const *inbounds, size_t count,
                   GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    millis reserve = 0;
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(records, &inbounds[i]->record);
        reserve += routing->is_synchronous ? direct_reserve(&inbounds[i]->record) : 0;
    }
    struct routed_event *const *events = (struct routed_event *const *)records->pdata;
    if (!judge_cooldowns(routing->runtime->ledger, events, count, error) ||
        !ledger_record_events(routing->runtime->ledger, events, count, reserve, routing->on_waiting,
                              routing->context, error))
        return false;
    for (size_t i = 0; i < count; i++)
        inbounds[i]->is_repeat = !inbounds[i]->record.is_new;
    return true;
}

/* The ledger refused some value, as a database in LATIN1 does an account in Chinese. */
static bool record_one_by_one(const struct routing *routing, const GPtrArray *inbounds,
                              GError **error)
{
    for (guint i = 0; i < inbounds->len; i++) {
        struct inbound *inbound = inbounds->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (record(routing, &inbound, 1, &failure))
            continue;
        if (!postgres_refused_a_value(failure))
            return error_set(error, (enum error_code)failure->code, "%s", failure->message);
        inbound_refuse(inbound, "the ledger cannot hold it: %s", failure->message);
        g_array_set_size(inbound->record.deliveries, 0);
        if (inbound->is_own && !record(routing, &inbound, 1, error))
            return false;
    }
    return true;
}

static bool record_all(const struct routing *routing, struct inbound *inbounds, size_t count,
                       GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    for (struct inbound *inbound = inbounds; inbound < inbounds + count; inbound++) {
        GArray *deliveries = inbound->record.deliveries;
        if (!inbound_is_live(inbound))
            g_array_set_size(deliveries, 0);
        /* One of alertd's own is recorded whatever came of it, or it would be offered again. */
        if (inbound->is_own ? !inbound_is_done(inbound) : deliveries->len == 0)
            continue;
        inbound->record.key = inbound->key;
        inbound->record.body = inbound->text;
        if (g_hash_table_add(keys, inbound->key))
            g_ptr_array_add(chosen, inbound);
        else
            inbound->is_repeat = true;
    }

    g_autoptr(GError) failure = NULL;
    if (chosen->len == 0 ||
        record(routing, (struct inbound *const *)chosen->pdata, chosen->len, &failure))
        return true;
    if (postgres_refused_a_value(failure))
        return record_one_by_one(routing, chosen, error);
    return error_set(error, (enum error_code)failure->code, "%s", failure->message);
}

static void postpone_rechecks(struct inbound *inbounds, size_t count, const struct rule *rule,
                              const char *reason)
{
    for (struct inbound *inbound = inbounds; inbound < inbounds + count; inbound++)
        if (inbound_needs(inbound, rule, true))
            inbound->postponement = g_strdup(reason);
}

static void recheck_all(const struct routing *routing, struct inbound *inbounds, size_t count)
{
    const struct config *config = routing->runtime->config;
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        g_autoptr(GPtrArray) ids = inbounds_accounts(inbounds, count, rule, true);
        g_autoptr(GError) failure = NULL;
        bool needs_scan = false;
        if (ids->len > 0)
            review_some(routing->runtime, rule, routing->gate, ids, &needs_scan, &failure);
        /* An early scan replaces a failed check, and logs the cause. Without a timer to run it, the
         * event has to come again. */
        if (failure && (routing->is_synchronous || latch_is_set(routing->runtime->stop)))
            postpone_rechecks(inbounds, count, rule, failure->message);
        else if ((failure || needs_scan) && routing->timers)
            timers_hurry(routing->timers, rule);
    }
}

static void defer_queries(const struct config *config, struct inbound *inbound)
{
    GString *names = NULL;
    for (size_t i = 0; i < config->rule_count; i++) {
        if (!inbound_needs(inbound, &config->rules[i], false))
            continue;
        names = names ? g_string_append(names, ", ") : g_string_new(NULL);
        g_string_append(names, config->rules[i].name);
    }
    inbound->rules = names ? g_string_free(names, false) : NULL;
}

bool router_route(const struct routing *routing, struct inbound *inbounds, size_t count,
                  GError **error)
{
    for (size_t i = 0; i < count; i++) {
        inbound_begin(&inbounds[i]);
        inbound_match(routing->runtime, &inbounds[i]);
        if (routing->defers_queries)
            defer_queries(routing->runtime->config, &inbounds[i]);
    }
    watchdog_expect(routing->runtime->watchdog, 0);
    inbounds_plan(routing->runtime, inbounds, count);
    recheck_all(routing, inbounds, count);
    bool is_recorded = record_all(routing, inbounds, count, error);
    watchdog_rest(routing->runtime->watchdog);
    return is_recorded;
}

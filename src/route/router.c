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

static void arrival_begin(struct arrival *arrival)
{
    arrival->routes = g_array_new(false, false, sizeof(const struct route *));
    arrival->record.deliveries = routed_deliveries_new();
}

static bool record(const struct routing *routing, struct arrival *const *arrivals, size_t count,
                   GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    millis reserve = 0;
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(records, &arrivals[i]->record);
        reserve += routing->is_synchronous ? direct_reserve(&arrivals[i]->record) : 0;
    }
    struct routed_event *const *events = (struct routed_event *const *)records->pdata;
    if (!judge_cooldowns(routing->runtime->ledger, events, count, error) ||
        !ledger_record_events(routing->runtime->ledger, events, count, reserve, routing->on_waiting,
                              routing->context, error))
        return false;
    for (size_t i = 0; i < count; i++)
        arrivals[i]->is_repeat = !arrivals[i]->record.is_new;
    return true;
}

/* The ledger refused some value, as a database in LATIN1 does an account in Chinese. */
static bool record_one_by_one(const struct routing *routing, const GPtrArray *arrivals,
                              GError **error)
{
    for (guint i = 0; i < arrivals->len; i++) {
        struct arrival *arrival = arrivals->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (record(routing, &arrival, 1, &failure))
            continue;
        if (!postgres_refused_a_value(failure))
            return error_set(error, (enum error_code)failure->code, "%s", failure->message);
        arrival_refuse(arrival, "the ledger cannot hold it: %s", failure->message);
        g_array_set_size(arrival->record.deliveries, 0);
        if (arrival->is_own && !record(routing, &arrival, 1, error))
            return false;
    }
    return true;
}

static bool record_all(const struct routing *routing, struct arrival *arrivals, size_t count,
                       GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    for (struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        GArray *deliveries = arrival->record.deliveries;
        if (!arrival_is_live(arrival))
            g_array_set_size(deliveries, 0);
        /* One of alertd's own is recorded whatever came of it, or it would be offered again. */
        if (arrival->is_own ? !arrival_is_done(arrival) : deliveries->len == 0)
            continue;
        arrival->record.key = arrival->key;
        arrival->record.body = arrival->text;
        if (g_hash_table_add(keys, arrival->key))
            g_ptr_array_add(chosen, arrival);
        else
            arrival->is_repeat = true;
    }

    g_autoptr(GError) failure = NULL;
    if (chosen->len == 0 ||
        record(routing, (struct arrival *const *)chosen->pdata, chosen->len, &failure))
        return true;
    if (postgres_refused_a_value(failure))
        return record_one_by_one(routing, chosen, error);
    return error_set(error, (enum error_code)failure->code, "%s", failure->message);
}

static void postpone_rechecks(struct arrival *arrivals, size_t count, const struct rule *rule,
                              const char *reason)
{
    for (struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++)
        if (arrival_needs(arrival, rule, true))
            arrival->postponement = g_strdup(reason);
}

static void recheck_all(const struct routing *routing, struct arrival *arrivals, size_t count)
{
    const struct config *config = routing->runtime->config;
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        g_autoptr(GPtrArray) ids = arrivals_accounts(arrivals, count, rule, true);
        g_autoptr(GError) failure = NULL;
        bool needs_scan = false;
        if (ids->len > 0)
            review_some(routing->runtime, rule, routing->gate, ids, &needs_scan, &failure);
        /* An early scan replaces a failed check, and logs the cause. Without a timer to run it, the
         * event has to come again. */
        if (failure && (routing->is_synchronous || latch_is_set(routing->runtime->stop)))
            postpone_rechecks(arrivals, count, rule, failure->message);
        else if ((failure || needs_scan) && routing->timers)
            timers_hurry(routing->timers, rule);
    }
}

static void defer_queries(const struct config *config, struct arrival *arrival)
{
    GString *names = NULL;
    for (size_t i = 0; i < config->rule_count; i++) {
        if (!arrival_needs(arrival, &config->rules[i], false))
            continue;
        names = names ? g_string_append(names, ", ") : g_string_new(NULL);
        g_string_append(names, config->rules[i].name);
    }
    arrival->rules = names ? g_string_free(names, false) : NULL;
}

bool router_route(const struct routing *routing, struct arrival *arrivals, size_t count,
                  GError **error)
{
    for (size_t i = 0; i < count; i++) {
        arrival_begin(&arrivals[i]);
        arrival_match(routing->runtime, &arrivals[i]);
        if (routing->defers_queries)
            defer_queries(routing->runtime->config, &arrivals[i]);
    }
    watchdog_expect(routing->runtime->watchdog, 0);
    arrivals_plan(routing->runtime, arrivals, count);
    recheck_all(routing, arrivals, count);
    bool is_recorded = record_all(routing, arrivals, count, error);
    watchdog_rest(routing->runtime->watchdog);
    return is_recorded;
}

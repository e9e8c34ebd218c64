/* Works out what each event leads to. Writes nothing. */
#include "router.h"

#include "alertd/engine/letter.h"
#include "alertd/engine/recipient.h"

#include <string.h>

G_GNUC_PRINTF(2, 3) static void refuse(struct arrival *arrival, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!arrival->refusal)
        arrival->refusal = g_utf8_make_valid(reason, -1);
}

bool arrival_is_live(const struct arrival *arrival)
{
    return !arrival->refusal && !arrival->is_postponed;
}

static void try_route(const struct config *config, const struct route *route,
                      struct arrival *arrival)
{
    const struct event *event = &arrival->event;
    for (const char *const *field = route->require; *field; field++)
        if (!document_get(event->document, *field))
            refuse(arrival, "route %s requires the field %s", route->name, *field);
    if (route->condition && !comparison_holds(route->condition, event->document))
        return;
    if ((route->accounts || route->recheck) && !event->account)
        refuse(arrival, "route %s needs an account in the field %s", route->name,
               arrival->is_own ? "account" : config->events.account_field);
    g_array_append_val(arrival->routes, route);
}

void arrival_match(const struct engine *engine, struct arrival *arrival)
{
    const struct config *config = engine->config;
    struct event *event = &arrival->event;
    g_autoptr(GError) error = NULL;
    if (!event_parse(event, &config->events, arrival->text, arrival->length, arrival->is_own,
                     &error))
        refuse(arrival, "%s", error->message);
    else if (!event->type)
        refuse(arrival, "no type in the field %s", config->events.type_field);
    bool has_own_key = event->id && !arrival->is_own;
    arrival->key = has_own_key ? engine_event_key(event->id) : g_strdup(arrival->place);
    if (arrival->refusal)
        return;

    bool is_routed = false;
    for (size_t i = 0; i < config->route_count; i++) {
        if (g_strv_contains(config->routes[i].on, event->type)) {
            is_routed = true;
            try_route(config, &config->routes[i], arrival);
        }
    }
    if (!is_routed)
        refuse(arrival, "no route is on the type %.100s", event->type);
}

/* A message that cannot be worded refuses its event now, while the producer can still mend it. */
static void try_wording(const struct engine *engine, struct arrival *arrival,
                        const struct routed_delivery *delivery, const struct account *account)
{
    struct occasion occasion = {
        .config = engine->config,
        .carrier = delivery->channel,
        .id = delivery->id.text,
        .address = delivery->address,
        .account = account,
        .route = delivery->route,
        .event = arrival->event.document,
        .event_text = arrival->text,
        .event_type = arrival->event.type,
        .is_for_customer = delivery->channel->to_column != NULL,
    };
    g_autoptr(GError) error = NULL;
    OWNED(letter) letter = letter_compose(&occasion, &error);
    if (!letter)
        refuse(arrival, "route %s: %s", delivery->route->name, error->message);
}

static void plan_deliveries(const struct engine *engine, struct arrival *arrival,
                            const struct route *route, const struct account *account)
{
    const char *id = account ? account_id(account) : arrival->event.account;
    if (id && strlen(id) > ACCOUNT_ID_MAX)
        refuse(arrival, "the account is longer than %d bytes", ACCOUNT_ID_MAX);
    for (size_t i = 0; i < route->notify_count; i++) {
        /* One who cannot be reached gets a delivery too: its cancellation says why. */
        struct recipient recipient = recipient_of(route->notify[i], account);
        struct routed_delivery delivery = {
            .id = identifier_new(ledger_now(engine->ledger)),
            .route = route,
            .channel = route->notify[i],
            .account = g_strdup(id ? id : ""),
            .address = g_steal_pointer(&recipient.address),
        };
        g_array_append_val(arrival->record.deliveries, delivery);
        if (recipient.verdict == VERDICT_SEND)
            try_wording(engine, arrival, &delivery, account);
        recipient_clear(&recipient);
    }
}

GPtrArray *arrivals_accounts(const struct arrival *arrivals, size_t count, const struct rule *rule,
                             bool only_rechecks)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        for (guint i = 0; arrival_is_live(arrival) && i < arrival->routes->len; i++) {
            const struct route *route = g_array_index(arrival->routes, const struct route *, i);
            bool is_needed = route->recheck == rule || (!only_rechecks && route->accounts == rule);
            if (is_needed && !g_hash_table_contains(seen, arrival->event.account)) {
                g_ptr_array_add(ids, g_strdup(arrival->event.account));
                g_hash_table_add(seen, ids->pdata[ids->len - 1]);
            }
        }
    }
    return ids;
}

static const struct account *look_up(const struct engine *engine, struct roster *const *rosters,
                                     const struct rule *rule, struct arrival *arrival)
{
    if (!rule || !arrival_is_live(arrival))
        return NULL;
    const struct roster *roster = rosters[rule - engine->config->rules];
    const struct account *account = roster ? roster_get(roster, arrival->event.account) : NULL;
    if (!roster)
        arrival->is_postponed = true;
    else if (!account)
        refuse(arrival, "the query of rule %s returns no account %.100s", rule->name,
               arrival->event.account);
    return account;
}

void arrivals_plan(struct engine *engine, struct arrival *arrivals, size_t count)
{
    const struct config *config = engine->config;
    struct roster **rosters = g_new0(struct roster *, config->rule_count + 1);
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        g_autoptr(GPtrArray) ids = arrivals_accounts(arrivals, count, rule, false);
        if (ids->len > 0) {
            watchdog_expect(engine->watchdog, rule->query_timeout);
            rosters[i] = source_roster(engine->source, rule, ids, NULL);
        }
    }
    for (struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        for (guint i = 0; i < arrival->routes->len; i++) {
            const struct route *route = g_array_index(arrival->routes, const struct route *, i);
            look_up(engine, rosters, route->recheck, arrival);
            const struct account *account = look_up(engine, rosters, route->accounts, arrival);
            if (arrival_is_live(arrival))
                plan_deliveries(engine, arrival, route, account);
        }
    }
    for (size_t i = 0; i < config->rule_count; i++)
        g_clear_pointer(&rosters[i], roster_free);
    g_free(rosters);
}

#include "plan.h"

#include "alertd/message/letter.h"
#include "alertd/message/recipient.h"

#include <string.h>

static void try_route(const struct config *config, const struct route *route,
                      struct arrival *arrival)
{
    const struct event *event = &arrival->event;
    for (const char *const *field = route->require; *field; field++) {
        /* Empty counts as missing: an empty id would let repeats through. */
        const char *value = document_get(event->document, *field);
        if (!value || !*value)
            arrival_refuse(arrival, "route %s requires the field %s", route->name, *field);
    }
    if (route->condition && !comparison_holds(route->condition, event->document))
        return;
    if ((route->accounts || route->recheck) && !event->account)
        arrival_refuse(arrival, "route %s needs an account in the field %s", route->name,
                       arrival->is_own ? "account" : config->events.account_field);
    g_array_append_val(arrival->routes, route);
}

void arrival_match(const struct runtime *runtime, struct arrival *arrival)
{
    const struct config *config = runtime->config;
    struct event *event = &arrival->event;
    g_autoptr(GError) error = NULL;
    if (!event_parse(event, &config->events, arrival->text, arrival->length, arrival->is_own,
                     &error))
        arrival_refuse(arrival, "%s", error->message);
    else if (!event->type)
        arrival_refuse(arrival, "no type in the field %s", config->events.type_field);
    bool has_own_key = event->id && !arrival->is_own;
    arrival->key = has_own_key ? event_key(event->id) : g_strdup(arrival->place);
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
        arrival_refuse(arrival, "no route is on the type %.100s", event->type);
}

/* What came of one rule's query. */
struct finding {
    struct roster *roster;
    GError *failure;
};

/* The accounts that a batch of events names, read with one query a rule. */
struct directory {
    struct runtime *runtime;
    struct finding findings[]; /* one a rule */
};

static struct directory *directory_new(struct runtime *runtime, const struct arrival *arrivals,
                                       size_t count)
{
    const struct config *config = runtime->config;
    struct directory *directory =
        g_malloc0(sizeof *directory + config->rule_count * sizeof(struct finding));
    directory->runtime = runtime;
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        struct finding *finding = &directory->findings[i];
        g_autoptr(GPtrArray) ids = arrivals_accounts(arrivals, count, rule, false);
        if (ids->len == 0)
            continue;
        watchdog_expect(runtime->watchdog, rule->query_timeout);
        finding->roster = source_roster(runtime->source, rule, ids, &finding->failure);
    }
    return directory;
}

static void directory_free(struct directory *directory)
{
    for (size_t i = 0; i < directory->runtime->config->rule_count; i++) {
        g_clear_pointer(&directory->findings[i].roster, roster_free);
        g_clear_error(&directory->findings[i].failure);
    }
    g_free(directory);
}

/* Borrowed from the directory. Without an account, the event is refused or postponed. */
static const struct account *directory_find(struct directory *directory, const struct rule *rule,
                                            struct arrival *arrival)
{
    if (!rule || !arrival_is_live(arrival))
        return NULL;
    const char *id = arrival->event.account;
    const struct finding *finding = &directory->findings[rule - directory->runtime->config->rules];
    const struct account *account = finding->roster ? roster_get(finding->roster, id) : NULL;
    if (finding->failure)
        arrival->postponement =
            g_strdup_printf("the query of rule %s: %s", rule->name, finding->failure->message);
    else if (!account)
        arrival_refuse(arrival, "the query of rule %s returns no account %.100s", rule->name, id);
    else if (account->flaw == FLAW_BREAKS_QUERY)
        arrival_refuse(arrival, "rule %s, account %.100s: %s", rule->name, id,
                       account_flaw(account));
    return arrival_is_live(arrival) ? account : NULL;
}

/* A message that cannot be worded refuses its event now, while the producer can still mend it. */
static void try_wording(const struct runtime *runtime, struct arrival *arrival,
                        const struct routed_delivery *delivery, const struct account *account)
{
    struct letter_facts facts = {
        .config = runtime->config,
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
    OWNED(letter) letter = letter_compose(&facts, &error);
    if (!letter)
        arrival_refuse(arrival, "route %s: %s", delivery->route->name, error->message);
}

static void plan_deliveries(const struct runtime *runtime, struct arrival *arrival,
                            const struct route *route, const struct account *account)
{
    const char *id = account ? account_id(account) : arrival->event.account;
    if (id && strlen(id) > ACCOUNT_ID_MAX)
        arrival_refuse(arrival, "the account is longer than %d bytes", ACCOUNT_ID_MAX);
    for (size_t i = 0; i < route->notify_count; i++) {
        /* One who cannot be reached gets a delivery too: its cancellation says why. */
        struct recipient recipient = recipient_of(route->notify[i], account);
        struct routed_delivery delivery = {
            .id = identifier_new(ledger_now(runtime->ledger)),
            .route = route,
            .channel = route->notify[i],
            .account = g_strdup(id ? id : ""),
            .address = g_steal_pointer(&recipient.address),
        };
        g_array_append_val(arrival->record.deliveries, delivery);
        if (recipient.verdict == VERDICT_SEND)
            try_wording(runtime, arrival, &delivery, account);
        recipient_clear(&recipient);
    }
}

void arrivals_plan(struct runtime *runtime, struct arrival *arrivals, size_t count)
{
    struct directory *directory = directory_new(runtime, arrivals, count);
    for (struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        for (guint i = 0; i < arrival->routes->len; i++) {
            const struct route *route = g_array_index(arrival->routes, const struct route *, i);
            directory_find(directory, route->recheck, arrival);
            const struct account *account = directory_find(directory, route->accounts, arrival);
            if (arrival_is_live(arrival))
                plan_deliveries(runtime, arrival, route, account);
        }
    }
    directory_free(directory);
}

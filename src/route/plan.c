#include "plan.h"

#include "alertd/message/letter.h"
#include "alertd/message/recipient.h"

#include <string.h>

static void try_route(const struct config *config, const struct route *route,
                      struct inbound *inbound)
{
    const struct event *event = &inbound->event;
    for (const char *const *field = route->require; *field; field++) {
        /* Empty counts as missing: an empty id would let repeats through. */
        const char *value = document_get(event->document, *field);
        if (!value || !*value)
            inbound_refuse(inbound, "route %s requires the field %s", route->name, *field);
    }
    if (route->condition && !comparison_holds(route->condition, event->document))
        return;
    if ((route->accounts || route->recheck) && !event->account)
        inbound_refuse(inbound, "route %s needs an account in the field %s", route->name,
                       inbound->is_own ? "account" : config->events.account_field);
    g_array_append_val(inbound->routes, route);
}

void inbound_match(const struct runtime *runtime, struct inbound *inbound)
{
    const struct config *config = runtime->config;
    struct event *event = &inbound->event;
    g_autoptr(GError) error = NULL;
    if (!event_parse(event, &config->events, inbound->text, inbound->length, inbound->is_own,
                     &error))
        inbound_refuse(inbound, "%s", error->message);
    else if (!event->type)
        inbound_refuse(inbound, "no type in the field %s", config->events.type_field);
    bool has_own_key = event->id && !inbound->is_own;
    inbound->key = has_own_key ? event_key(event->id) : g_strdup(inbound->place);
    if (inbound->refusal)
        return;

    bool is_routed = false;
    for (size_t i = 0; i < config->route_count; i++) {
        if (g_strv_contains(config->routes[i].on, event->type)) {
            is_routed = true;
            try_route(config, &config->routes[i], inbound);
        }
    }
    if (!is_routed)
        inbound_refuse(inbound, "no route is on the type %.100s", event->type);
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

static struct directory *directory_new(struct runtime *runtime, const struct inbound *inbounds,
                                       size_t count)
{
    const struct config *config = runtime->config;
    struct directory *directory =
        g_malloc0(sizeof *directory + config->rule_count * sizeof(struct finding));
    directory->runtime = runtime;
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        struct finding *finding = &directory->findings[i];
        g_autoptr(GPtrArray) ids = inbounds_accounts(inbounds, count, rule, false);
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
                                            struct inbound *inbound)
{
    if (!rule || !inbound_is_live(inbound))
        return NULL;
    const char *id = inbound->event.account;
    const struct finding *finding = &directory->findings[rule - directory->runtime->config->rules];
    const struct account *account = finding->roster ? roster_get(finding->roster, id) : NULL;
    if (finding->failure)
        inbound->postponement =
            g_strdup_printf("the query of rule %s: %s", rule->name, finding->failure->message);
    else if (!account)
        inbound_refuse(inbound, "the query of rule %s returns no account %.100s", rule->name, id);
    else if (account->flaw == FLAW_BREAKS_QUERY)
        inbound_refuse(inbound, "rule %s, account %.100s: %s", rule->name, id,
                       account_flaw(account));
    return inbound_is_live(inbound) ? account : NULL;
}

/* A message that cannot be worded refuses its event now, while the producer can still mend it. */
static void try_wording(const struct runtime *runtime, struct inbound *inbound,
                        const struct routed_delivery *delivery, const struct account *account)
{
    struct letter_facts facts = {
        .config = runtime->config,
        .carrier = delivery->channel,
        .id = delivery->id.text,
        .address = delivery->address,
        .account = account,
        .route = delivery->route,
        .event = inbound->event.document,
        .event_text = inbound->text,
        .event_type = inbound->event.type,
        .is_for_customer = delivery->channel->to_column != NULL,
    };
    g_autoptr(GError) error = NULL;
    OWNED(letter) letter = letter_compose(&facts, &error);
    if (!letter)
        inbound_refuse(inbound, "route %s: %s", delivery->route->name, error->message);
}

static void plan_deliveries(const struct runtime *runtime, struct inbound *inbound,
                            const struct route *route, const struct account *account)
{
    const char *id = account ? account_id(account) : inbound->event.account;
    if (id && strlen(id) > ACCOUNT_ID_MAX)
        inbound_refuse(inbound, "the account is longer than %d bytes", ACCOUNT_ID_MAX);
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
        g_array_append_val(inbound->record.deliveries, delivery);
        if (recipient.verdict == VERDICT_SEND)
            try_wording(runtime, inbound, &delivery, account);
        recipient_clear(&recipient);
    }
}

void inbounds_plan(struct runtime *runtime, struct inbound *inbounds, size_t count)
{
    struct directory *directory = directory_new(runtime, inbounds, count);
    for (struct inbound *inbound = inbounds; inbound < inbounds + count; inbound++) {
        for (guint i = 0; i < inbound->routes->len; i++) {
            const struct route *route = g_array_index(inbound->routes, const struct route *, i);
            directory_find(directory, route->recheck, inbound);
            const struct account *account = directory_find(directory, route->accounts, inbound);
            if (inbound_is_live(inbound))
                plan_deliveries(runtime, inbound, route, account);
        }
    }
    directory_free(directory);
}

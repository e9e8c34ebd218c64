#include "alertd/message/event.h"
#include "alertd/ops/actions.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/event_queue.h"
#include "alertd/store/ledger_forget.h"
#include "clashes.h"
#include "lookup.h"
#include "result.h"

#include <inttypes.h>

struct search {
    const struct config *config;
    const char *account;
    const GPtrArray *addresses;
    GPtrArray *event_keys;   /* found in the ledger */
    GPtrArray *event_bodies; /* what is left of each, or NULL */
};

static bool is_address_character(char c)
{
    return g_ascii_isalnum(c) || (c && strchr("._-+", c));
}

/* ann@example.com is not in joann@example.com, nor in ann@example.com.au. */
static bool holds_address(const char *text, const char *address)
{
    for (const char *at = text; (at = strcasestr(at, address)); at++) {
        const char *end = at + strlen(address);
        if ((at == text || !is_address_character(at[-1])) &&
            !is_address_character(end[*end == '.']))
            return true;
    }
    return false;
}

static bool is_in_digest(const struct document *event, const char *account)
{
    for (unsigned i = 0;; i++) {
        g_autofree char *path = g_strdup_printf("rows.%u.account", i);
        g_autofree char *owner = g_strdup_printf("rows.%u.customer", i);
        const char *listed =
            document_get_scalar(event, document_get_scalar(event, owner) ? owner : path);
        if (!listed || g_str_equal(listed, account))
            return listed != NULL;
    }
}

/* An event that names another account stays, even if the two share an address. */
static bool is_about_account(const struct search *search, const char *text, size_t length,
                             bool is_own)
{
    struct event event = {0};
    event_parse(&event, &search->config->events, text, length, is_own, NULL);
    bool is_ours = g_strcmp0(event.account, search->account) == 0 ||
                   (is_own && event.document && is_in_digest(event.document, search->account));
    g_autofree char *unowned = event.account ? NULL : g_strndup(text, length);
    for (unsigned i = 0; unowned && !is_ours && i < search->addresses->len; i++)
        is_ours = holds_address(unowned, search->addresses->pdata[i]);
    event_clear(&event);
    return is_ours;
}

/* A digest still goes to those who wait for it, if it has other rows. NULL for any other event. */
static char *digest_without_account(const struct search *search, const char *body)
{
    json_auto_t *event = json_loads(body, 0, NULL);
    json_t *rows = json_object_get(event, "rows");
    json_t *count = json_object_get(event, "count");
    for (size_t i = json_array_size(rows); i-- > 0;) {
        json_t *row = json_array_get(rows, i);
        const char *listed = json_string_value(
            json_object_get(row, json_object_get(row, "customer") ? "customer" : "account"));
        if (g_strcmp0(listed, search->account) == 0) {
            json_array_remove(rows, i);
            json_integer_set(count, json_integer_value(count) - 1);
        }
    }
    return json_array_size(rows) > 0 ? json_dumps(event, JSON_COMPACT) : NULL;
}

static void note_stored_event(void *context, const char *key, const char *body)
{
    struct search *search = context;
    bool is_own = g_str_has_prefix(key, "own:");
    if (!is_about_account(search, body, strlen(body), is_own))
        return;

    g_ptr_array_add(search->event_keys, g_strdup(key));
    g_ptr_array_add(search->event_bodies, is_own ? digest_without_account(search, body) : NULL);
}

static bool matches_queued_event(const char *text, size_t length, void *search)
{
    return is_about_account(search, text, length, false);
}

static bool forget_paces(const struct ops *ops, const struct rule *rule, const char *customer,
                         GError **error)
{
    if (!rule->customer_column || !rule->warn_before)
        return source_forget_pace(ops->source, rule, customer, error);
    g_autoptr(GPtrArray) rows = lookup_rows(ops, rule, customer, error);
    for (unsigned i = 0; rows && i < rows->len; i++)
        if (!source_forget_pace(ops->source, rule, account_id(rows->pdata[i]), error))
            return false;
    if (!rows)
        g_prefix_error(error,
                       "the paces to erase are unknown while the rule %s fails: ", rule->name);
    return rows != NULL;
}

static bool erase_from_redis(const struct ops *ops, struct search *search, int64_t *events,
                             GError **error)
{
    const struct config *config = ops->config;
    OWNED(event_queue) queue = event_queue_new(ops->prefix, config->events.list, ops->stop);
    g_autoptr(GError) failure = NULL;
    bool is_done = event_queue_forget(queue, matches_queued_event, search, events, &failure);
    for (size_t i = 0; is_done && i < config->rule_count; i++)
        is_done = forget_paces(ops, &config->rules[i], search->account, &failure);
    return is_done || ops_fail(error, FAILURE_UNAVAILABLE,
                               "redis: %s; run this again once that is mended", failure->message);
}

static bool erase_from_ledger(const struct ops *ops, struct search *search, struct erasure *erasure,
                              GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autofree char *id = g_strdup(search->account);
    g_ptr_array_add(words, id);
    for (unsigned i = 0; i < search->addresses->len; i++)
        g_ptr_array_add(words, search->addresses->pdata[i]);
    ops_progress(ops, "searching the events");
    if (!ledger_search_events(ops->ledger, words, note_stored_event, search, error) ||
        !ledger_forget(ops->ledger, erasure, error))
        return false;
    return !erasure->is_busy ||
           ops_fail(error, FAILURE_BUSY,
                    "a daemon is sending to the account %s; try again in a moment", id);
}

json_t *action_forget(const struct ops *ops, const char *account, GError **error)
{
    g_autofree char *id = lookup_account(ops, account, error);
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    if (!id || !clashes_refuse(ops, id, error) ||
        !ledger_past_addresses(ops->ledger, ops->config, id, addresses, error))
        return NULL;
    lookup_addresses_of(addresses, ops, NULL, id);

    g_autoptr(GPtrArray) event_keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) event_bodies = g_ptr_array_new_with_free_func(free);
    struct search search = {ops->config, id, addresses, event_keys, event_bodies};
    struct erasure erasure = {.account = id,
                              .who = ops->who,
                              .addresses = addresses,
                              .event_keys = event_keys,
                              .event_bodies = event_bodies};
    int64_t events = 0;
    /* Redis goes first, while the ledger still has the addresses to search for. */
    if (!erase_from_redis(ops, &search, &events, error) ||
        !erase_from_ledger(ops, &search, &erasure, error))
        return NULL;
    events += event_keys->len;

    json_t *result = action_result(
        true,
        "Account %s is forgotten, with %" PRId64 " deliver%s and %" PRId64
        " event%s. Its opt-outs stay in force.",
        id, erasure.deliveries, erasure.deliveries == 1 ? "y" : "ies", events, plural(events));
    put_text(result, "account", id);
    put_number(result, "deliveries", erasure.deliveries);
    put_number(result, "events", events);
    return result;
}

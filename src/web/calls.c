#include "calls.h"

#include "alertd/ops/actions.h"
#include "alertd/ops/explain.h"
#include "alertd/ops/names.h"

#include <string.h>

/* What one history_next() gives. */
#define LONGEST_PAGE 1000

bool calls_fail(struct exchange *exchange, const GError *error)
{
    static const unsigned statuses[] = {
        [FAILURE_USAGE] = MHD_HTTP_BAD_REQUEST,
        [FAILURE_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [FAILURE_REFUSED] = MHD_HTTP_CONFLICT,
        [FAILURE_BUSY] = MHD_HTTP_CONFLICT,
        [FAILURE_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [FAILURE_CONFIG] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    };
    if (ops_failure(error) == FAILURE_BUSY)
        exchange_add_header(exchange, "Retry-After", "1");
    /* What a command calls --since, a request calls since. */
    g_autoptr(GString) reason = g_string_new(error->message);
    if (g_str_has_prefix(reason->str, "--"))
        g_string_replace(reason, "--", "", 0);
    g_string_replace(reason, "at-most takes", "at_most takes", 1);
    return exchange_refuse(exchange, statuses[ops_failure(error)], "%s", reason->str);
}

static bool reach_ledger(struct exchange *exchange, enum ledger_need need)
{
    g_autoptr(GError) error = NULL;
    return ops_connect(exchange->ops, need, &error) ||
           exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "postgres: %s", error->message);
}

/* A field that is absent is a name that nothing has. */
static const char *operand(const struct exchange *exchange, const char *name)
{
    const char *value = exchange_field(exchange, name);
    return value ? value : "";
}

bool calls_flag(const struct exchange *exchange, const char *name)
{
    return !g_strv_contains((const char *[]){"", "false", "no", "0", NULL},
                            operand(exchange, name));
}

static const struct rule *find_rule(struct exchange *exchange)
{
    g_autoptr(GError) error = NULL;
    const struct rule *rule = names_rule(exchange->config, operand(exchange, "rule"), &error);
    if (!rule)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "%s", error->message);
    return rule;
}

struct preview *calls_make_preview(struct exchange *exchange)
{
    const struct rule *rule = find_rule(exchange);
    if (!rule || !reach_ledger(exchange, LEDGER_OPTIONAL))
        return NULL;
    g_autoptr(GError) error = NULL;
    const char *account = exchange_field(exchange, "account");
    struct preview *preview = account ? preview_account(exchange->ops, rule, account, &error)
                                      : preview_make(exchange->ops, rule, &error);
    if (!preview)
        calls_fail(exchange, error);
    return preview;
}

struct cost_report *calls_make_report(struct exchange *exchange, report_sideline *meanwhile,
                                      void *context)
{
    if (!reach_ledger(exchange, LEDGER_REQUIRED))
        return NULL;
    g_autoptr(GError) error = NULL;
    struct cost_report *report =
        cost_report_make(exchange->ops, exchange_field(exchange, "since"),
                         exchange_field(exchange, "until"), meanwhile, context, &error);
    if (!report)
        calls_fail(exchange, error);
    return report;
}

static void *move_to_slow_lane(struct exchange *exchange)
{
    exchange_then(exchange, LANE_SLOW, exchange->step);
    return NULL;
}

GPtrArray *calls_find_accounts(struct exchange *exchange, enum ledger_need need)
{
    if (!reach_ledger(exchange, need))
        return NULL;
    const char *typed = operand(exchange, "account");
    g_autoptr(GError) error = NULL;
    GPtrArray *ids = NULL;
    char *id = NULL;
    if (exchange->lane == LANE_SLOW) {
        ids = explain_find(exchange->ops, typed, &error);
    } else if ((id = lookup_account(exchange->ops, typed, &error))) {
        ids = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(ids, id);
    } else if (ops_failure(error) == FAILURE_NOT_FOUND) {
        return move_to_slow_lane(exchange);
    }
    if (!ids)
        calls_fail(exchange, error);
    return ids;
}

/* No index finds deliveries by rule, by channel or by address. */
static struct history *open_history(struct exchange *exchange, struct history_query query)
{
    bool is_quick = exchange->lane != LANE_SLOW;
    if (is_quick && !query.id && !query.event && (query.rule || query.channel))
        return move_to_slow_lane(exchange);
    if (!reach_ledger(exchange, LEDGER_REQUIRED))
        return NULL;
    query.takes_no_address = is_quick;
    g_autoptr(GError) error = NULL;
    struct history *history = history_open(exchange->ops, &query, &error);
    if (history)
        return history;
    if (is_quick && ops_failure(error) == FAILURE_NOT_FOUND)
        return move_to_slow_lane(exchange);
    calls_fail(exchange, error);
    return NULL;
}

static struct history_query query_of(const struct exchange *exchange)
{
    return (struct history_query){
        .id = exchange_field(exchange, "account"),
        .status = exchange_field(exchange, "status"),
        .rule = exchange_field(exchange, "rule"),
        .channel = exchange_field(exchange, "channel"),
        .event = exchange_field(exchange, "event"),
        .since = exchange_field(exchange, "since"),
        .until = exchange_field(exchange, "until"),
        .after = exchange_field(exchange, "after"),
        .by_end = calls_flag(exchange, "ended"),
    };
}

struct history *calls_open_history(struct exchange *exchange, const char *usual_limit)
{
    const char *limit = exchange_field(exchange, "limit");
    if (limit && !g_ascii_string_to_unsigned(limit, 10, 1, LONGEST_PAGE, NULL, NULL)) {
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "limit takes a number from 1 to %d",
                        LONGEST_PAGE);
        return NULL;
    }
    struct history_query query = query_of(exchange);
    query.limit = limit ? limit : usual_limit;
    return open_history(exchange, query);
}

const GArray *calls_read_history(struct exchange *exchange, struct history *history)
{
    g_autoptr(GError) error = NULL;
    const GArray *deliveries = history ? history_next(history, &error) : NULL;
    if (error)
        calls_fail(exchange, error);
    return deliveries;
}

const struct delivery_report *calls_find_delivery(struct exchange *exchange,
                                                  struct history **history)
{
    struct history_query query = {.id = operand(exchange, "id"), .limit = "1"};
    *history = open_history(exchange, query);
    const GArray *found = calls_read_history(exchange, *history);
    if (!found)
        return NULL;
    /* history takes an account's id too. */
    const struct delivery_report *first = (void *)found->data;
    if (found->len > 0 && g_str_equal(first->id, query.id))
        return first;
    exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is no delivery %s", query.id);
    return NULL;
}

char *calls_next_query(const struct exchange *exchange, const char *after)
{
    GString *query = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(HISTORY_FIELDS, " ", -1);
    for (char **name = names; *name; name++) {
        const char *value = g_str_equal(*name, "after") ? after : exchange_field(exchange, *name);
        if (!value)
            continue;
        g_string_append_printf(query, "%s%s=", query->len ? "&" : "", *name);
        g_string_append_uri_escaped(query, value, NULL, false);
    }
    return g_string_free(query, false);
}

static struct mute_order mute_order_of(struct exchange *exchange)
{
    return (struct mute_order){operand(exchange, "account"), operand(exchange, "channel"),
                               exchange_field(exchange, "topic"), exchange_field(exchange, "for"),
                               exchange_field(exchange, "whose")};
}

json_t *call_mute(struct exchange *exchange, GError **error)
{
    return action_mute(exchange->ops, mute_order_of(exchange), error);
}

json_t *call_unmute(struct exchange *exchange, GError **error)
{
    return action_unmute(exchange->ops, mute_order_of(exchange), error);
}

json_t *call_reset(struct exchange *exchange, GError **error)
{
    return action_reset(exchange->ops, operand(exchange, "account"),
                        exchange_field(exchange, "rule"), exchange_field(exchange, "channel"),
                        error);
}

json_t *call_retry(struct exchange *exchange, GError **error)
{
    return action_retry(exchange->ops, operand(exchange, "delivery"), error);
}

json_t *call_cancel(struct exchange *exchange, GError **error)
{
    return action_cancel(exchange->ops, operand(exchange, "delivery"), error);
}

static json_t *call_for_all(struct exchange *exchange, const char *command, GError **error)
{
    struct history_query query = query_of(exchange);
    return action_bulk(exchange->ops, command, &query, exchange_field(exchange, "at_most"), error);
}

json_t *call_retry_all(struct exchange *exchange, GError **error)
{
    return call_for_all(exchange, "retry", error);
}

json_t *call_cancel_all(struct exchange *exchange, GError **error)
{
    return call_for_all(exchange, "cancel", error);
}

json_t *call_release(struct exchange *exchange, GError **error)
{
    struct release_order order = {operand(exchange, "rule"), exchange_field(exchange, "at_most"),
                                  exchange_field(exchange, "held_since")};
    return action_release(exchange->ops, order, error);
}

json_t *call_clear(struct exchange *exchange, GError **error)
{
    return action_clear(exchange->ops, operand(exchange, "channel"), error);
}

struct deed {
    struct exchange *exchange;
    struct action action;
};

static json_t *do_deed(void *context, GError **error)
{
    const struct deed *deed = context;
    struct exchange *exchange = deed->exchange;
    g_autoptr(GPtrArray) notes = notes_new();
    exchange->ops->outcome = notes;
    json_t *result = deed->action.call(exchange, error);
    exchange->ops->outcome = NULL;
    if (!result)
        return NULL;
    /* The field `account` may be an address, which the log must not show; the result has an id. */
    LOG(LEVEL_INFO, "action", TEXT("command", deed->action.name),
        TEXT("who", exchange->access->name), TEXT("client", exchange->client),
        TEXT("account", json_string_value(json_object_get(result, "account"))),
        TEXT("id", exchange_field(exchange, "delivery")),
        TEXT("rule", exchange_field(exchange, "rule")),
        TEXT("channel", exchange_field(exchange, "channel")));
    if (deed->action.dress)
        deed->action.dress(exchange, result, notes);
    return result;
}

/* The same key on another request, or from somebody else, is no repeat. */
static char *key_of(const struct exchange *exchange, struct action action)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *const parts[] = {exchange->access->name, exchange->method, exchange->target,
                                 action.once, exchange->body->str};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_checksum_update(sum, (const guchar *)parts[i], (gssize)strlen(parts[i]) + 1);
    return g_strdup(g_checksum_get_string(sum));
}

json_t *calls_act(struct exchange *exchange, struct action action)
{
    /* To compare with `at_most`, it counts afresh. */
    if (exchange->lane != LANE_SLOW && exchange_field(exchange, "at_most"))
        return move_to_slow_lane(exchange);
    if ((action.call == call_release && !find_rule(exchange)) ||
        !reach_ledger(exchange, LEDGER_REQUIRED))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *key = action.once ? key_of(exchange, action) : NULL;
    json_t *result =
        action_once(exchange->ops, key, do_deed, &(struct deed){exchange, action}, &error);
    if (!result)
        calls_fail(exchange, error);
    return result;
}

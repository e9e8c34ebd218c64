#include "checkup.h"

#include "alertd/message/query_check.h"
#include "alertd/ops/phrases.h"
#include "alertd/ops/preview.h"
#include "alertd/store/balance_history.h"

#include <inttypes.h>

static void find_each(struct checkup *checkup, enum check_result result, const GPtrArray *lines)
{
    for (unsigned i = 0; i < lines->len; i++)
        checkup_find(checkup, result, "%s", (const char *)lines->pdata[i]);
}

static void find_faults(struct checkup *checkup, const struct rule *rule, struct faults faults,
                        const char *noun, const char *what)
{
    if (faults.count > 0)
        checkup_find(checkup, CHECK_WARNING, "%s:%u: %" PRId64 " %s%s %s; %s",
                     rule->query_place.file, rule->query_place.line, faults.count, noun,
                     plural(faults.count), what, faults.examples);
}

G_GNUC_PRINTF(3, 4)
static void warn_of_query(struct checkup *checkup, const struct rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checkup_find(checkup, CHECK_WARNING, "%s:%u: %s", rule->query_place.file,
                 rule->query_place.line, what);
}

/* What a join does to a query: it repeats rows, or leaves NULLs that silence their accounts. */
static void check_joins(struct checkup *checkup, const struct preview *preview)
{
    const struct rule *rule = preview->rule;
    if (preview->repeated_ids > 0)
        warn_of_query(checkup, rule,
                      "%" PRId64 " of %" PRId64 " ids come in more than one row, and are never "
                      "alerted; return one row for each account, "
                      "with its addresses joined by string_agg(email, ', '), as in \"Several "
                      "contacts\" in queries.md",
                      preview->repeated_ids, preview->rows + preview->bad_rows.count);
    if (rule->policy.kind == RULE_BALANCE && preview->null_figures > preview->rows / 2)
        warn_of_query(checkup, rule,
                      "the balance or the threshold is NULL in %" PRId64 " of %" PRId64 " rows, "
                      "which are never due; if that is not meant, give a default with coalesce()",
                      preview->null_figures, preview->rows);
    for (size_t i = 0; i < preview->channel_count; i++) {
        const struct channel *channel = preview->channels[i].channel;
        if (preview->channels[i].null_switches > 0)
            warn_of_query(checkup, rule,
                          "%s is NULL in %" PRId64 " of %" PRId64 " rows, so channel %s is off for "
                          "them; write coalesce(%s, true), or false if that is meant",
                          channel->enabled_column, preview->channels[i].null_switches,
                          preview->rows, channel->name, channel->enabled_column);
    }
}

/* Reads every row, and writes the messages of those that are due as if there were no ledger. */
static void check_rows(struct checkup *checkup, const struct rule *rule)
{
    struct ops ops = *checkup->ops;
    ops.ledger = NULL;
    ops.gate = NULL;
    g_autoptr(GError) error = NULL;
    OWNED(preview) preview = preview_table(&ops, rule, &error);
    if (!preview) {
        checkup_find_failure(checkup, rule->query_place, error);
        return;
    }
    if (preview->gap)
        checkup_find(checkup, CHECK_ERROR, "%s:%u: %s", rule->query_place.file,
                     rule->query_place.line, preview->gap);
    find_faults(checkup, rule, preview->bad_rows, "row", "cannot be used");
    check_joins(checkup, preview);
    find_faults(checkup, rule, preview->unreadable_zones, "time zone",
                "cannot be read, so quiet hours go by the channel's");
    if (preview->namesakes.count > 0)
        warn_of_query(checkup, rule,
                      "%" PRId64 " due accounts share an address, such as %s, and the "
                      "built-in text cannot say which is meant; return a column account_label",
                      preview->namesakes.count, preview->namesakes.examples);
    find_faults(checkup, rule, preview->partial_lists, "list", "can be read only in part");
    for (size_t i = 0; i < preview->channel_count; i++) {
        const struct channel_preview *channel = &preview->channels[i];
        g_autofree char *what = g_strconcat("cannot be written for ", channel->channel->name, NULL);
        find_faults(checkup, rule, (struct faults){channel->unwritable, channel->first_failure},
                    "message", what);
    }
}

/* A query that lacks its figures may lack more, which the same run should tell. */
static void check_other_columns(struct checkup *checkup, const struct rule *rule)
{
    OWNED(columns) columns = source_describe_without_figures(checkup->ops->source, rule);
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (columns)
        query_check_rule(checkup->config, rule, columns, errors, warnings);
    find_each(checkup, CHECK_ERROR, errors);
}

/* Returns the query's columns, or NULL. */
static struct columns *check_query(struct checkup *checkup, const struct rule *rule)
{
    checkup_turn_to(checkup, "rule", rule->name);
    struct source *source = checkup->ops->source;
    g_autoptr(GError) error = NULL;
    bool is_indexed = false;
    OWNED(columns) columns = source_describe(source, rule, &error);
    if (!columns || !source_is_indexed(source, rule, &is_indexed, &error)) {
        checkup_find_failure(checkup, rule->query_place, error);
        if (error->code == ERROR_INVALID)
            check_other_columns(checkup, rule);
        return NULL;
    }
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    query_check_rule(checkup->config, rule, columns, errors, warnings);
    if (errors->len == 0)
        checkup_find(checkup, CHECK_OK, "its query's %d columns fit its channels and templates",
                     columns->count);
    find_each(checkup, CHECK_ERROR, errors);
    find_each(checkup, CHECK_WARNING, warnings);
    if (!is_indexed)
        warn_of_query(checkup, rule,
                      "no index finds an account by its id, so each re-read scans the table; "
                      "index the column that the query returns as id");
    struct history_request past = {
        .rule = rule, .columns = columns, .timeout = rule->query_timeout};
    if (rule->history && !balance_history_read(source, &past, &error))
        checkup_find_failure(checkup, rule->query_place, error);
    if (errors->len == 0)
        check_rows(checkup, rule);
    return g_steal_pointer(&columns);
}

static void check_route(struct checkup *checkup, const struct route *route,
                        const struct columns *columns)
{
    checkup_turn_to(checkup, route->digest ? "digest" : "route",
                    route->digest ? route->digest->name : route->name);
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    query_check_route(checkup->config, route, columns, errors);
    if (errors->len == 0)
        checkup_find(checkup, CHECK_OK, "its channels and templates have what they need");
    find_each(checkup, CHECK_ERROR, errors);
}

static const struct rule *rule_read_by(const struct route *route)
{
    return route->digest ? route->digest->rule : route->accounts;
}

/* Those that find their accounts by `rule`, which is NULL for the ones that need none. */
static void check_routes(struct checkup *checkup, const struct rule *rule,
                         const struct columns *columns)
{
    for (size_t i = 0; i < checkup->config->route_count; i++)
        if (rule_read_by(&checkup->config->routes[i]) == rule)
            check_route(checkup, &checkup->config->routes[i], columns);
}

void check_rule(struct checkup *checkup, const struct rule *rule)
{
    OWNED(columns) columns = check_query(checkup, rule);
    if (columns)
        check_routes(checkup, rule, columns);
}

void check_routes_without_accounts(struct checkup *checkup)
{
    check_routes(checkup, NULL, NULL);
}

#include "lookup.h"

#include "alertd/core/address.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/ledger_reports.h"

struct search {
    const struct ops *ops;
    const char *typed;
    GPtrArray *ids;
    unsigned most;
    GError *failure; /* the first */
};

static void note_failure(struct search *search, const struct rule *rule, GError *error)
{
    g_prefix_error(&error, "rule %s: ", rule->name);
    if (search->failure)
        g_error_free(error);
    else
        search->failure = error;
}

static void note_id(struct search *search, const char *id)
{
    if (*id && search->ids->len < search->most &&
        !g_ptr_array_find_with_equal_func(search->ids, id, g_str_equal, NULL))
        g_ptr_array_add(search->ids, g_strdup(id));
}

bool lookup_row(const struct ops *ops, const struct rule *rule, const char *id,
                struct account **account, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(ids, g_strdup(id));
    OWNED(roster) roster = source_roster(ops->source, rule, ids, error);
    const struct account *found = roster ? roster_get(roster, id) : NULL;
    *account = found ? account_copy(found) : NULL;
    return roster != NULL;
}

GPtrArray *lookup_rows(const struct ops *ops, const struct rule *rule, const char *customer,
                       GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)account_free);
    if (!rule->customer_column) {
        struct account *account;
        if (!lookup_row(ops, rule, customer, &account, error))
            return NULL;
        if (account)
            g_ptr_array_add(rows, account);
        return g_steal_pointer(&rows);
    }
    OWNED(spool) spool = source_owned(ops->source, rule, customer, error);
    const GPtrArray *page = NULL;
    while (spool && (page = spool_read(spool, error)) && page->len > 0)
        for (unsigned i = 0; i < page->len; i++)
            if (*account_customer(page->pdata[i]))
                g_ptr_array_add(rows, account_copy(page->pdata[i]));
    return page ? g_steal_pointer(&rows) : NULL;
}

/* The ledger knows the rows that have been due, and the query the others. */
static bool find_owner(const struct ops *ops, const struct rule *rule, char **id, char **customer,
                       GError **error)
{
    if (ops->ledger && !ledger_owner(ops->ledger, rule->ledger_name, *id, customer, error))
        return false;
    if (*customer)
        return true;
    OWNED(account) account = NULL;
    if (!lookup_row(ops, rule, *id, &account, error))
        return false;
    if (!account)
        return ops_fail(error, FAILURE_NOT_FOUND,
                        "the rule %s has no id %s in the ledger or in its query", rule->name, *id);
    g_free(*id);
    *id = g_strdup(account_id(account));
    *customer = g_strdup(account_customer(account));
    return true;
}

char *lookup_owner(const struct ops *ops, const struct rule *rule, const char *id, GError **error)
{
    g_autofree char *clean = g_strdup(id);
    if (!rule || !rule->customer_column)
        return g_steal_pointer(&clean);
    char *customer = NULL;
    return find_owner(ops, rule, &clean, &customer, error) ? customer : NULL;
}

char *lookup_in_rule(const struct ops *ops, const struct rule *rule, const char *typed,
                     GError **error)
{
    if (!rule || !rule->customer_column)
        return lookup_account(ops, typed, error);
    g_autofree char *id = g_strstrip(g_strdup(typed));
    g_autofree char *customer = NULL;
    return find_owner(ops, rule, &id, &customer, error) ? g_steal_pointer(&id) : NULL;
}

void lookup_addresses_of(GPtrArray *addresses, const struct ops *ops, const struct channel *channel,
                         const char *id)
{
    for (size_t i = 0; i < ops->config->rule_count; i++) {
        g_autoptr(GPtrArray) rows = lookup_rows(ops, &ops->config->rules[i], id, NULL);
        for (unsigned row = 0; rows && row < rows->len; row++)
            lookup_addresses_in(addresses, ops->config, channel, rows->pdata[row]);
    }
}

static bool search_ledger(struct search *search)
{
    struct ledger *ledger = search->ops->ledger;
    if (!ledger)
        return true;
    bool is_known = false;
    if (!ledger_knows_account(ledger, search->typed, &is_known, &search->failure))
        return false;
    if (is_known)
        note_id(search, search->typed);
    return true;
}

static void search_ids(struct search *search)
{
    const struct config *config = search->ops->config;
    if (!search_ledger(search))
        return;
    for (size_t i = 0; i < config->rule_count && search->ids->len == 0; i++) {
        GError *error = NULL;
        g_autoptr(GPtrArray) rows =
            lookup_rows(search->ops, &config->rules[i], search->typed, &error);
        if (!rows)
            note_failure(search, &config->rules[i], error);
        else if (rows->len > 0)
            note_id(search, account_customer(rows->pdata[0]));
    }
}

static bool has_address(const struct channel *channel, const struct account *account,
                        const char *address)
{
    g_autofree char *clean = lookup_list_in(channel, account);
    g_auto(GStrv) members = g_strsplit(text_or(clean, ""), ADDRESS_SEPARATOR, -1);
    for (char **member = members; *member; member++)
        if (g_ascii_strcasecmp(*member, address) == 0)
            return true;
    return false;
}

static bool search_column(struct search *search, const struct rule *rule,
                          const struct channel *channel, GError **error)
{
    g_autofree char *address =
        channel->to_column ? lookup_clean_address(channel, search->typed) : NULL;
    if (!address)
        return true;
    ops_progress(search->ops, "searching the column %s of the rule %s", channel->to_column,
                 rule->name);
    OWNED(spool) spool =
        source_search(search->ops->source, rule, channel->to_column, address, error);
    const GPtrArray *page = NULL;
    while (spool && (page = spool_read(spool, error)) && page->len > 0)
        for (unsigned i = 0; i < page->len; i++)
            if (has_address(channel, page->pdata[i], address))
                note_id(search, account_customer(page->pdata[i]));
    return page != NULL;
}

static void search_channel(struct search *search, const struct rule *rule,
                           const struct channel *channel)
{
    GError *error = NULL;
    if (!search_column(search, rule, channel, &error))
        note_failure(search, rule, error);
}

static void search_addresses(struct search *search)
{
    const struct config *config = search->ops->config;
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        for (size_t i = 0; i < rule->channel_count; i++)
            search_channel(search, rule, rule->channels[i].channel);
    for (size_t r = 0; r < config->route_count && search->ids->len == 0; r++) {
        const struct route *route = &config->routes[r];
        for (size_t i = 0; route->accounts && i < route->notify_count; i++)
            search_channel(search, route->accounts, route->notify[i]);
    }
}

/* A channel's, or one that looks as if it held addresses although no channel reads it. */
static bool holds_addresses(const struct config *config, const char *column)
{
    for (size_t i = 0; i < config->channel_count; i++)
        if (config->channels[i].to_column &&
            g_ascii_strcasecmp(column, config->channels[i].to_column) == 0)
            return true;
    return g_regex_match_simple("(^|_)(e?mail|(tele)?phone|mobile|msisdn)(_?(address|number))?$",
                                column, G_REGEX_CASELESS, 0);
}

static bool search_text(struct search *search, const struct rule *rule, const char *column,
                        GError **error)
{
    g_autofree char *digits = lookup_digits(search->typed);
    ops_progress(search->ops, "searching the column %s of the rule %s", column, rule->name);
    OWNED(spool) spool =
        source_search(search->ops->source, rule, column, text_or(digits, search->typed), error);
    const GPtrArray *page = NULL;
    while (spool && (page = spool_read(spool, error)) && page->len > 0)
        for (unsigned i = 0; i < page->len; i++)
            if (lookup_resembles(text_or(account_get(page->pdata[i], column), ""), search->typed))
                note_id(search, account_customer(page->pdata[i]));
    return page != NULL;
}

/* The customers who complain are those whose address cannot be read. */
static void search_stored_text(struct search *search)
{
    const struct config *config = search->ops->config;
    for (size_t r = 0; *search->typed && r < config->rule_count; r++) {
        const struct rule *rule = &config->rules[r];
        GError *error = NULL;
        OWNED(columns) columns = source_describe(search->ops->source, rule, &error);
        for (int i = 0; !error && i < columns->count; i++)
            if (holds_addresses(config, columns->at[i].name))
                search_text(search, rule, columns->at[i].name, &error);
        if (error)
            note_failure(search, rule, error);
    }
}

static GPtrArray *find(const struct ops *ops, const char *typed, unsigned most,
                       void (*look)(struct search *), GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    struct search search = {
        .ops = ops, .typed = trimmed, .ids = g_ptr_array_new_with_free_func(g_free), .most = most};
    look(&search);
    if (search.failure && search.ids->len == 0) {
        g_propagate_error(error, search.failure);
        g_clear_pointer(&search.ids, g_ptr_array_unref);
    } else {
        g_clear_error(&search.failure);
    }
    return search.ids;
}

GPtrArray *lookup_id(const struct ops *ops, const char *typed, GError **error)
{
    return find(ops, typed, 1, search_ids, error);
}

GPtrArray *lookup_address(const struct ops *ops, const char *typed, GError **error)
{
    return find(ops, typed, 1, search_addresses, error);
}

/* A customer who was cut off may have left the query, or have another address by now. */
static void search_deliveries(struct search *search)
{
    const struct ops *ops = search->ops;
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    lookup_spellings(addresses, ops->config, search->typed);
    if (!ops->ledger || search->failure || addresses->len == 0)
        return;
    ops_progress(ops, "searching the deliveries");
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    g_autoptr(GArray) found =
        ledger_history(ops->ledger, &(struct history_filter){.addresses = addresses}, search->most,
                       text, &search->failure);
    for (unsigned i = 0; found && i < found->len; i++) {
        const struct delivery_report *delivery = &g_array_index(found, struct delivery_report, i);
        g_autofree char *customer =
            lookup_owner(ops, config_rule_in_ledger(ops->config, delivery->origin),
                         text_or(delivery->account, ""), NULL);
        note_id(search, text_or(customer, ""));
    }
}

static void search_everywhere(struct search *search)
{
    search_ids(search);
    if (search->ids->len == 0)
        search_addresses(search);
    if (search->ids->len == 0)
        search_deliveries(search);
    if (search->ids->len == 0 && !search->failure)
        search_stored_text(search);
}

GPtrArray *explain_find(const struct ops *ops, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) ids =
        find(ops, typed, EXPLAIN_MOST_ACCOUNTS + 1, search_everywhere, error);
    if (!ids || ids->len > 0)
        return g_steal_pointer(&ids);
    ops_fail(error, FAILURE_NOT_FOUND,
             "every rule's query omits %s, as an id and as an address, and the ledger has no such "
             "account",
             typed);
    return NULL;
}

char *lookup_name(const struct ops *ops, const char *id)
{
    for (size_t i = 0; i < ops->config->rule_count; i++) {
        g_autoptr(GPtrArray) rows = lookup_rows(ops, &ops->config->rules[i], id, NULL);
        if (rows && rows->len > 0 && account_get(rows->pdata[0], "name"))
            return g_strdup(account_get(rows->pdata[0], "name"));
    }
    return NULL;
}

char *lookup_account(const struct ops *ops, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) ids = lookup_id(ops, typed, error);
    if (ids && ids->len > 0)
        return g_strdup(ids->pdata[0]);
    if (ids)
        ops_fail(error, FAILURE_NOT_FOUND,
                 "there is no account %s in the ledger or in any rule's query", typed);
    return NULL;
}

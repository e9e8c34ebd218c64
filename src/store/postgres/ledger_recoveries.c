#include "alertd/store/ledger_recoveries.h"

#include "ledger_call.h"
#include "row.h"

GPtrArray *ledger_watched_accounts(struct ledger *ledger, const struct rule *rule, GString *after,
                                   bool only_recent, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_text(params, after->str);
    params_flag(params, rule->policy.rearm.amount != NULL);
    params_flag(params, only_recent);
    g_autoptr(PGresult) rows = ledger_call(ledger, "watched_accounts", params, error);
    GPtrArray *accounts = rows ? g_ptr_array_new_with_free_func(g_free) : NULL;
    g_string_truncate(after, 0);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_string_assign(after, cell_text(rows, row, 0));
        if (cell_flag(rows, row, 1))
            g_ptr_array_add(accounts, g_strdup(after->str));
    }
    return accounts;
}

static void recoverable_clear(void *element)
{
    struct recoverable *cooldown = element;
    g_free(cooldown->account);
    g_free(cooldown->channel);
    g_free(cooldown->balance);
    g_free(cooldown->event);
}

GArray *ledger_recoverable(struct ledger *ledger, const struct rule *rule,
                           const GPtrArray *accounts, bool only_recent, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_texts(params, accounts);
    params_flag(params, rule->policy.rearm.amount != NULL);
    params_flag(params, only_recent);
    g_autoptr(PGresult) rows = ledger_call(ledger, "recoverable", params, error);
    if (!rows)
        return NULL;
    GArray *cooldowns = g_array_new(false, false, sizeof(struct recoverable));
    g_array_set_clear_func(cooldowns, recoverable_clear);
    for (struct row row = {.rows = rows}; row.index < PQntuples(rows); row.index++) {
        struct recoverable cooldown = {
            .account = row_copy(row, "account"),
            .channel = row_copy(row, "channel"),
            .version = (int)row_number(row, "version"),
            .balance = row_copy(row, "balance"),
            .was_recovered = row_flag(row, "recovered"),
        };
        g_array_append_val(cooldowns, cooldown);
    }
    return cooldowns;
}

bool ledger_recover(struct ledger *ledger, const struct rule *rule, const GArray *cooldowns,
                    GError **error)
{
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    bool has_news = false;
    for (guint i = 0; i < cooldowns->len; i++) {
        const struct recoverable *it = &g_array_index(cooldowns, struct recoverable, i);
        if (!it->is_healthy || (it->was_recovered && !it->rearms))
            continue;
        records_add(records);
        field_text(records, "origin", rule->ledger_name);
        field_text(records, "account", it->account);
        field_text(records, "channel", it->channel);
        field_number(records, "version", it->version);
        field_flag(records, "has_risen", it->has_risen);
        field_flag(records, "rearms", it->rearms);
        field_bytes(records, "event", it->event);
        has_news = true;
    }
    return !has_news || ledger_do(ledger, "recover", params, error);
}

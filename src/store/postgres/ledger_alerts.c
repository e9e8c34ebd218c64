#include "alertd/store/ledger_alerts.h"

#include "ledger_call.h"
#include "mute_channels.h"
#include "row.h"

static enum miss_kind miss_kind_named(const char *name)
{
    if (g_strcmp0(name, "dead") == 0)
        return MISS_DEAD;
    return g_strcmp0(name, "unanswered") == 0 ? MISS_UNANSWERED : MISS_REFUSED;
}

static struct miss read_miss(struct row row)
{
    unsigned count = (unsigned)row_number(row, "misses");
    if (count == 0)
        return (struct miss){0};
    return (struct miss){
        .count = count,
        .dead_count = (unsigned)row_number(row, "dead_misses"),
        .kind = miss_kind_named(row_text(row, "miss")),
        .level = row_text(row, "missed_level"),
        .address = row_text(row, "missed_address"),
        .at = row_number(row, "missed_at"),
        .is_excused = row_flag(row, "is_excused"),
    };
}

static struct standing read_standing(struct row row)
{
    return (struct standing){
        .version = (int)row_number(row, "version"),
        .pending = row_text(row, "pending"),
        .is_muted = row_flag(row, "is_muted"),
        .is_key_void = row_flag(row, "is_key_void"),
        .told.level = row_text(row, "told_level"),
        .told.since = row_number(row, "told_at"),
        .told.is_rearmed = row_flag(row, "is_rearmed"),
        .told.rearmed_to = row_text(row, "rearmed_to"),
        .told.figures = {row_text(row, "told_balance"), row_text(row, "told_threshold"),
                         row_number(row, "told_period")},
        .missed_figures = {row_text(row, "missed_balance"), row_text(row, "missed_threshold"),
                           row_number(row, "missed_period")},
        .last_told_at = row_number(row, "last_told_at"),
        .times_told = (unsigned)row_number(row, "times_told"),
        .miss = read_miss(row),
        .read_at = row_number(row, "read_at"),
    };
}

bool ledger_standings(struct ledger *ledger, const char *origin, const char *channel,
                      struct mute_scope scope, struct standing_query *queries, size_t count,
                      GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, origin);
    params_text(params, channel);
    struct list *ids = params_list(params);
    struct list *addresses = params_list(params);
    for (size_t i = 0; i < count; i++) {
        list_text(ids, queries[i].account);
        list_text(addresses, queries[i].address);
        queries[i].standing = (struct standing){0};
    }
    g_autofree char *channels = mute_channels(scope.channel);
    params_text(params, channels);
    params_text(params, scope.topic);
    struct list *levels = params_list(params);
    for (size_t i = 0; i < count; i++)
        list_text(levels, queries[i].level);
    struct list *customers = params_list(params);
    for (size_t i = 0; i < count && queries[i].customer; i++)
        list_text(customers, queries[i].customer);
    g_autoptr(PGresult) rows = ledger_call(ledger, "standings", params, error);
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++)
        queries[row_number(row, "place")].standing = read_standing(row);
    return rows != NULL;
}

bool ledger_rearm_levels(struct ledger *ledger, const char *origin, const char *channel,
                         const struct standing_query *standings, size_t count, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, origin);
    params_text(params, channel);
    struct list *ids = params_list(params);
    struct list *versions = params_list(params);
    struct list *levels = params_list(params);
    for (size_t i = 0; i < count; i++) {
        list_text(ids, standings[i].account);
        list_number(versions, standings[i].standing.version);
        list_text(levels, standings[i].standing.told.rearmed_to);
    }
    return count == 0 || ledger_do(ledger, "rearm_levels", params, error);
}

GHashTable *ledger_doubtful_keys(struct ledger *ledger, const struct rule *rule,
                                 const struct channel *channel, unsigned most, bool *are_too_many,
                                 GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_text(params, channel->ledger_name);
    params_number(params, rule->policy.cooldown);
    params_number(params, most);
    g_autoptr(PGresult) rows = ledger_call(ledger, "doubtful_keys", params, error);
    if (!rows)
        return NULL;
    GHashTable *accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int row = 0; row < PQntuples(rows); row++)
        g_hash_table_add(accounts, g_strdup(cell_text(rows, row, 0)));
    *are_too_many = (unsigned)PQntuples(rows) >= most;
    return accounts;
}

bool ledger_record_alerts(struct ledger *ledger, const char *origin, const char *channel,
                          struct new_alert *alerts, size_t count, GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (struct new_alert *alert = alerts; alert < alerts + count; alert++) {
        g_hash_table_insert(by_id, alert->id.text, alert);
        records_add(records);
        field_text(records, "id", alert->id.text);
        field_text(records, "origin", origin);
        field_text(records, "channel", channel);
        field_text(records, "account", alert->account);
        field_number(records, "version", alert->version);
        field_text(records, "address", alert->address);
        field_text(records, "level", alert->level);
        field_text(records, "overrides_level", alert->overrides_level);
        field_text(records, "escalated_from", alert->escalated_from);
        if (alert->imported_at) {
            field_number(records, "imported_at", alert->imported_at);
            field_flag(records, "is_rearmed", alert->is_rearmed);
            field_figures(records, alert->figures);
        }
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "record_alerts", params, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        struct new_alert *alert = g_hash_table_lookup(by_id, cell_text(rows, row, 0));
        alert->is_recorded = true;
    }
    return rows != NULL;
}

bool ledger_begin_scan(struct ledger *ledger, const struct rule *rule, const char *daemon,
                       bool forced, bool escalates, struct scan_turn *turn, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_text(params, daemon);
    params_number(params, rule->interval);
    params_flag(params, forced);
    params_flag(params, escalates);
    g_autoptr(PGresult) rows = ledger_call(ledger, "begin_scan", params, error);
    if (!rows)
        return false;
    *turn = (struct scan_turn){
        .wait = cell_number(rows, 0, 0),
        .is_released = cell_flag(rows, 0, 1),
        .failures = (unsigned)cell_number(rows, 0, 2),
        .last_due = cell_number(rows, 0, 3),
        .released_most = cell_number(rows, 0, 4),
    };
    return true;
}

bool ledger_use_release(struct ledger *ledger, const struct rule *rule, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    return ledger_do(ledger, "use_release", params, error);
}

bool ledger_end_scan(struct ledger *ledger, const struct rule *rule, const char *daemon,
                     const struct scan_report *report, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_text(params, daemon);
    params_bytes(params, report->failure);
    struct list *counts = params_list(params);
    list_number(counts, report->tally.due);
    list_number(counts, report->tally.queued);
    list_number(counts, report->tally.suppressed);
    list_number(counts, report->tally.skipped);
    list_number(counts, report->tally.held);
    list_number(counts, report->took);
    list_number(counts, report->tally.waiting);
    list_number(counts, report->tally.missed);
    params_bytes(params, report->held_event);
    return ledger_do(ledger, "end_scan", params, error);
}

bool ledger_admit(struct ledger *ledger, const struct rule *rule, int64_t accounts,
                  bool *is_admitted, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    params_number(params, accounts);
    params_number(params, rule->brake);
    g_autoptr(PGresult) rows = ledger_call(ledger, "admit", params, error);
    *is_admitted = rows && cell_flag(rows, 0, 0);
    return rows != NULL;
}

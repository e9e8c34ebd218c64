#include "alertd/store/ledger_upkeep.h"

#include "ledger_call.h"
#include "row.h"

#include <unistd.h>

static void add_channels(struct params *params, const struct config *config)
{
    struct list *names = params_list(params);
    for (size_t i = 0; i < config->channel_count; i++)
        list_text(names, config->channels[i].ledger_name);
}

static void add_origins(struct params *params, const struct config *config)
{
    struct list *names = params_list(params);
    for (size_t i = 0; i < config->rule_count; i++)
        list_text(names, config->rules[i].ledger_name);
    for (size_t i = 0; i < config->route_count; i++)
        list_text(names, config->routes[i].ledger_name);
}

/* A hash of all in the config that can defer one of the channel's deliveries. A query is among
 * it, since it gives the account's time zone. The caller frees it. */
static char *deferral_terms(const struct config *config, const struct channel *channel)
{
    g_autoptr(GString) terms = g_string_new(NULL);
    g_string_printf(terms, "%d %d %s %u", channel->quiet_hours.from, channel->quiet_hours.until,
                    g_time_zone_get_identifier(channel->timezone), channel->daily_limit);
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count;
         rule++) {
        g_string_append_printf(terms, "\n%s %s", rule->ledger_name, rule->query);
        for (size_t i = 0; i < rule->channel_count; i++)
            if (rule->channels[i].channel == channel)
                g_string_append_printf(terms, " %" G_GINT64_FORMAT, rule->channels[i].delay);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, terms->str, -1);
}

bool ledger_enrol(struct ledger *ledger, const struct config *config, bool is_new,
                  inheritance_callback *on_inheritance, GError **error)
{
    static const char *const media[] = {[MEDIUM_EMAIL] = "email",
                                        [MEDIUM_SMS] = "sms",
                                        [MEDIUM_DATA] = "data",
                                        [MEDIUM_CHAT] = "chat"};
    OWNED(params) params = params_new();
    add_origins(params, config);
    struct list *cooldowns = params_list(params);
    struct list *accounts = params_list(params);
    for (size_t i = 0; i < config->rule_count; i++) {
        list_number(cooldowns, config->rules[i].policy.cooldown);
        list_text(accounts, NULL);
    }
    for (const struct route *it = config->routes; it < config->routes + config->route_count; it++) {
        list_number(cooldowns, it->cooldown);
        list_text(accounts, it->accounts ? it->accounts->ledger_name : "");
    }
    add_channels(params, config);
    struct list *kinds = params_list(params);
    struct list *terms = params_list(params);
    for (size_t i = 0; i < config->channel_count; i++) {
        g_autofree char *hash = is_new ? deferral_terms(config, &config->channels[i]) : NULL;
        list_text(kinds, media[config->channels[i].medium]);
        list_text(terms, hash);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "enrol", params, error);
    for (int row = 0; on_inheritance && row < PQntuples(rows); row++)
        on_inheritance(cell_text(rows, row, 0), cell_text(rows, row, 1), cell_number(rows, row, 2));
    return rows != NULL;
}

static void pass_on(const struct heartbeat *heartbeat, const PGresult *rows, int row)
{
    static const char *const kinds[] = {[NEWS_CHANNEL] = "channel",
                                        [NEWS_QUEUE] = "queue",
                                        [NEWS_SCAN] = "scan",
                                        [NEWS_BULK] = "bulk",
                                        [NEWS_EVENTS] = "events"};
    struct news news = {
        .name = cell_text(rows, row, 1),
        .origin = cell_text(rows, row, 2),
        .accounts = cell_text(rows, row, 3),
        .accepted_at = cell_number(rows, row, 4),
        .retried_at = cell_number(rows, row, 5),
    };
    for (; news.kind < G_N_ELEMENTS(kinds); news.kind++)
        if (g_str_equal(cell_text(rows, row, 0), kinds[news.kind]))
            heartbeat->on_news(heartbeat->context, &news);
}

bool ledger_beat(struct ledger *ledger, const struct config *config,
                 const struct heartbeat *heartbeat, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, heartbeat->daemon);
    params_text(params, g_get_host_name());
    params_number(params, getpid());
    params_text(params, ALERTD_VERSION);
    params_flag(params, heartbeat->is_once);
    add_origins(params, config);
    add_channels(params, config);
    g_autoptr(PGresult) rows = ledger_call(ledger, "beat", params, error);
    if (!rows)
        return false;
    /* The last row has the time. */
    int last = PQntuples(rows) - 1;
    ledger_set_clock(ledger, cell_number(rows, last, 4));
    for (int row = 0; row < last; row++)
        pass_on(heartbeat, rows, row);
    return true;
}

bool ledger_keep_time(struct ledger *ledger, millis jump, millis longest_lease, millis *step,
                      GError **error)
{
    OWNED(params) params = params_new();
    params_number(params, jump);
    g_autoptr(PGresult) seen = ledger_call(ledger, "note_time", params, error);
    *step = 0;
    if (!seen || cell_number(seen, 0, 0) == 0)
        return seen != NULL;
    params_number(params, longest_lease);
    g_autoptr(PGresult) followed = ledger_call_slow(ledger, "follow_clock", params, error);
    *step = followed ? cell_number(followed, 0, 0) : 0;
    return followed != NULL;
}

bool ledger_leave(struct ledger *ledger, const char *daemon, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, daemon);
    return ledger_do(ledger, "leave", params, error);
}

static bool prune_deliveries(struct ledger *ledger, millis keep, struct pruning *pruning,
                             GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, pruning->last.text);
    params_text(params, identifier_floor(ledger_now(ledger) - keep).text);
    params_number(params, keep);
    g_autoptr(PGresult) rows = ledger_call(ledger, "prune", params, error);
    if (!rows)
        return false;
    g_strlcpy(pruning->last.text, PQgetvalue(rows, 0, 0), sizeof pruning->last.text);
    pruning->deliveries_are_done = !cell_text(rows, 0, 0);
    pruning->removed += cell_number(rows, 0, 1);
    return true;
}

bool ledger_prune(struct ledger *ledger, millis keep, struct pruning *pruning, GError **error)
{
    if (!pruning->deliveries_are_done)
        return prune_deliveries(ledger, keep, pruning, error);
    OWNED(params) params = params_new();
    params_number(params, keep);
    g_autoptr(PGresult) rows = ledger_call(ledger, "sweep", params, error);
    if (!rows)
        return false;
    pruning->is_done = cell_number(rows, 0, 0) == 0;
    return true;
}

GArray *ledger_orphans(struct ledger *ledger, GStringChunk *text, GError **error)
{
    OWNED(params) none = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "orphans", none, error);
    GArray *orphans = rows ? g_array_new(false, false, sizeof(struct orphan)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct orphan orphan = {
            .id = row_text(row, "id"),
            .origin = row_text(row, "origin"),
            .channel = row_text(row, "channel"),
            .account = row_text(row, "account"),
            .customer = row_text(row, "customer"),
            .level = row_text(row, "level"),
            .status = status_from_name(row_text(row, "status")),
        };
        g_array_append_val(orphans, orphan);
    }
    return orphans;
}

bool ledger_end_orphans(struct ledger *ledger, const GArray *orphans, const char *reason,
                        int64_t *ended, GError **error)
{
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    struct list *events = params_list(params);
    params_text(params, reason);
    for (guint i = 0; i < orphans->len; i++) {
        list_text(ids, g_array_index(orphans, struct orphan, i).id);
        list_bytes(events, g_array_index(orphans, struct orphan, i).event);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "end_orphans", params, error);
    *ended = rows ? cell_number(rows, 0, 0) : 0;
    return rows != NULL;
}

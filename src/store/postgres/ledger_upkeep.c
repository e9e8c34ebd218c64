#include "alertd/store/ledger_upkeep.h"

#include "ledger_call.h"

#include <unistd.h>

static void add_channels(struct params *params, const struct config *config)
{
    struct list *names = params_list(params);
    for (size_t i = 0; i < config->channel_count; i++)
        list_text(names, config->channels[i].ledger_name);
}

bool ledger_enrol(struct ledger *ledger, const struct config *config, bool is_new, GError **error)
{
    OWNED(params) params = params_new();
    struct list *origins = params_list(params);
    struct list *cooldowns = params_list(params);
    for (size_t i = 0; i < config->rule_count; i++) {
        list_text(origins, config->rules[i].ledger_name);
        list_number(cooldowns, config->rules[i].policy.cooldown);
    }
    for (size_t i = 0; i < config->route_count; i++) {
        list_text(origins, config->routes[i].ledger_name);
        list_number(cooldowns, config->routes[i].cooldown);
    }
    add_channels(params, config);
    params_flag(params, is_new);
    return ledger_do(ledger, "enrol", params, error);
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
    add_channels(params, config);
    g_autoptr(PGresult) rows = ledger_call(ledger, "beat", params, error);

    static const char *const kinds[] = {
        [NEWS_QUEUE] = "queue", [NEWS_RELEASED] = "released", [NEWS_EVENTS] = "events"};
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *kind = cell_text(rows, row, 0);
        if (g_str_equal(kind, "now"))
            ledger_set_clock(ledger, cell_number(rows, row, 1));
        for (unsigned news = 0; news < G_N_ELEMENTS(kinds); news++)
            if (g_str_equal(kind, kinds[news]))
                heartbeat->on_news(heartbeat->context, news, cell_text(rows, row, 1));
    }
    return rows != NULL;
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
    pruning->orphans += cell_number(rows, 0, 1);
    return true;
}

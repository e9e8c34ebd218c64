#include "alertd/store/ledger_renames.h"

#include "alertd/config/renames.h"
#include "ledger_call.h"

static struct params *namings_of(const struct config *config, bool is_whole_chain)
{
    const GPtrArray *namings = config_namings(config);
    struct params *params = params_new();
    struct records *records = params_records(params);
    for (guint i = 0; i < namings->len; i++) {
        const struct naming *naming = namings->pdata[i];
        g_autoptr(GString) chain = g_string_new(NULL);
        for (const char *const *name = naming->former_names; *name; name++)
            g_string_append_printf(chain, "%s%s", chain->len ? "," : "", *name);
        records_add(records);
        field_number(records, "index", i);
        field_text(records, "kind", naming->kind);
        field_text(records, "name", naming->name);
        field_text(records, "was", is_whole_chain && naming->was ? chain->str : naming->was);
    }
    return params;
}

bool ledger_follow_renames(struct ledger *ledger, const struct config *config, GError **error)
{
    if (!config_awaits_renames(config))
        return true;
    OWNED(params) params = namings_of(config, false);
    g_autoptr(PGresult) rows = ledger_call(ledger, "former_names", params, error);
    const char **names = g_new0(const char *, config_namings(config)->len);
    for (int row = 0; row < PQntuples(rows); row++)
        names[cell_number(rows, row, 0)] = cell_text(rows, row, 1);
    bool is_done = rows && config_follow_renames(config, names, error);
    g_free(names);
    return is_done;
}

bool ledger_note_renames(struct ledger *ledger, const struct config *config, GError **error)
{
    if (!ledger_follow_renames(ledger, config, error))
        return false;
    OWNED(params) params = namings_of(config, true);
    return ledger_do(ledger, "note_renames", params, error);
}

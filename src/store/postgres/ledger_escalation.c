#include "alertd/store/ledger_escalation.h"

#include "ledger_call.h"

GArray *ledger_take_pending_escalations(struct ledger *ledger, const struct rule *rule,
                                        GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, rule->ledger_name);
    g_autoptr(PGresult) rows = ledger_call(ledger, "take_pending_escalations", params, error);
    if (!rows)
        return NULL;
    GArray *pending_escalations = g_array_new(false, false, sizeof(struct pending_escalation));
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *address = cell_text(rows, row, 3);
        struct pending_escalation pending = {
            .id = cell_number(rows, row, 0),
            .account = g_string_chunk_insert(text, cell_text(rows, row, 1)),
            .channel = g_string_chunk_insert(text, cell_text(rows, row, 2)),
            .address = address ? g_string_chunk_insert(text, address) : NULL,
            .still_stands = cell_flag(rows, row, 4),
        };
        g_array_append_val(pending_escalations, pending);
    }
    return pending_escalations;
}

bool ledger_drop_pending_escalations(struct ledger *ledger, const GArray *pending_escalations,
                                     GError **error)
{
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    for (guint i = 0; i < pending_escalations->len; i++)
        list_number(ids, g_array_index(pending_escalations, struct pending_escalation, i).id);
    return ledger_do(ledger, "drop_pending_escalations", params, error);
}

bool ledger_skip_delay(struct ledger *ledger, const GPtrArray *deliveries,
                       const GPtrArray *channels, bool *has_changed, GError **error)
{
    OWNED(params) params = params_new();
    params_texts(params, deliveries);
    params_texts(params, channels);
    g_autoptr(PGresult) rows = ledger_call(ledger, "skip_delay", params, error);
    *has_changed = rows && cell_flag(rows, 0, 0);
    return rows != NULL;
}

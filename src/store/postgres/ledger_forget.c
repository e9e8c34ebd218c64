#include "alertd/store/ledger_forget.h"

#include "ledger_call.h"
#include "row.h"

bool ledger_past_addresses(struct ledger *ledger, const struct config *config, const char *account,
                           GPtrArray *addresses, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    struct list *fixed = params_list(params);
    for (size_t i = 0; i < config->channel_count; i++)
        if (config->channels[i].fixed_address)
            list_text(fixed, config->channels[i].ledger_name);
    g_autoptr(PGresult) rows = ledger_call(ledger, "past_addresses", params, error);
    for (int i = 0; i < PQntuples(rows); i++)
        g_ptr_array_add(addresses, g_strdup(cell_text(rows, i, 0)));
    return rows != NULL;
}

bool ledger_search_events(struct ledger *ledger, const GPtrArray *words, event_callback *on_event,
                          void *context, GError **error)
{
    g_autoptr(GString) after = g_string_new(NULL);
    for (;;) {
        OWNED(params) params = params_new();
        params_texts(params, words);
        params_text(params, after->str);
        g_autoptr(PGresult) rows = ledger_call(ledger, "events_mentioning", params, error);
        if (PQntuples(rows) == 0)
            return rows != NULL;
        g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
        for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
            g_string_assign(after, row_text(row, "key"));
            on_event(context, after->str, row_text(row, "body"));
        }
    }
}

bool ledger_forget(struct ledger *ledger, struct erasure *erasure, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, erasure->account);
    params_texts(params, erasure->addresses);
    params_texts(params, erasure->event_keys);
    struct list *bodies = params_list(params);
    for (guint i = 0; i < erasure->event_bodies->len; i++)
        list_bytes(bodies, erasure->event_bodies->pdata[i]);
    params_text(params, erasure->who);
    g_autoptr(PGresult) rows = ledger_call(ledger, "forget_account", params, error);
    if (!rows)
        return false;
    erasure->is_busy = !cell_text(rows, 0, 0);
    erasure->deliveries = cell_number(rows, 0, 0);
    return true;
}

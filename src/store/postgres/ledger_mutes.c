#include "alertd/store/ledger_mutes.h"

#include "ledger_call.h"

bool ledger_find_muted(struct ledger *ledger, const struct mute_lookup *lookups, size_t count,
                       GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct list *channels = params_list(params);
    struct list *addresses = params_list(params);
    for (size_t i = 0; i < count; i++) {
        list_text(channels, lookups[i].channel);
        list_text(addresses, lookups[i].address);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "muted_addresses", params, error);
    for (int row = 0; row < PQntuples(rows); row++)
        *lookups[cell_number(rows, row, 0)].is_muted = true;
    return rows != NULL;
}

bool ledger_note_unsubscribed(struct ledger *ledger, const struct claim *claim, const char *address,
                              const char *event, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, claim->channel);
    params_text(params, claim->account);
    params_text(params, address);
    params_bytes(params, event);
    return ledger_do(ledger, "note_unsubscribed", params, error);
}

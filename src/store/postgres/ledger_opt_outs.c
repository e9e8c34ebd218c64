#include "alertd/store/ledger_opt_outs.h"

#include "ledger_call.h"

bool ledger_link_key(struct ledger *ledger, struct link_key *key, GError **error)
{
    OWNED(params) params = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "read_link_key", params, error);
    if (!rows)
        return false;
    if (PQntuples(rows) != sizeof key->bytes)
        return error_set(error, ERROR_INVALID, "the ledger's table link_key holds no key");
    for (int row = 0; row < PQntuples(rows); row++)
        key->bytes[row] = (unsigned char)cell_number(rows, row, 0);
    return true;
}

bool ledger_record_opt_out_requests(struct ledger *ledger, struct opt_out_request *requests,
                                    size_t count, GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct list *channels = params_list(params);
    struct list *addresses = params_list(params);
    struct list *accounts = params_list(params);
    struct list *mutes = params_list(params);
    struct list *reasons = params_list(params);
    struct list *tags = params_list(params);
    struct list *times = params_list(params);
    struct list *events = params_list(params);
    for (const struct opt_out_request *request = requests; request < requests + count; request++) {
        list_text(channels, request->channel);
        list_text(addresses, request->address);
        list_text(accounts, request->account);
        list_flag(mutes, request->mutes);
        list_text(reasons, request->reason);
        list_bytes(tags, request->tag ? request->tag : "");
        list_number_if(times, request->made_at > 0, request->made_at);
        list_bytes(events, request->event);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "record_opt_out_requests", params, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        requests[cell_number(rows, row, 0)].has_changed = true;
    return rows != NULL;
}

bool ledger_is_opted_out(struct ledger *ledger, struct link link, bool *is_muted, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, link.channel);
    params_text(params, link.address);
    params_text(params, link.account);
    g_autoptr(PGresult) rows = ledger_call(ledger, "is_muted", params, error);
    *is_muted = rows && cell_flag(rows, 0, 0);
    return rows != NULL;
}

bool ledger_name_accounts(struct ledger *ledger, struct opt_out_request *requests, size_t count,
                          GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    struct list *addresses = params_list(params);
    bool is_needed = false;
    for (size_t i = 0; i < count; i++) {
        const char *address = requests[i].account ? NULL : requests[i].address;
        list_text(addresses, address);
        is_needed |= address != NULL;
    }
    if (!is_needed)
        return true;
    g_autoptr(PGresult) rows = ledger_call(ledger, "last_accounts_at", params, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        requests[cell_number(rows, row, 0)].account =
            g_string_chunk_insert(text, cell_text(rows, row, 1));
    return rows != NULL;
}

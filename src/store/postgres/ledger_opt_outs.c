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

enum opt_out_source opt_out_source_on(const struct channel *channel, const struct channel *told)
{
    return channel->siblings == told->siblings ? OPT_OUT_AT_PROVIDER : OPT_OUT_AT_FALLBACK;
}

bool ledger_record_opt_out_requests(struct ledger *ledger, struct opt_out_request *requests,
                                    size_t count, GError **error)
{
    static const char *const sources[] = {[OPT_OUT_BY_LINK] = "link",
                                          [OPT_OUT_AT_PROVIDER] = "provider",
                                          [OPT_OUT_AT_FALLBACK] = "fallback"};
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    for (const struct opt_out_request *request = requests; request < requests + count; request++) {
        records_add(records);
        field_number(records, "index", request - requests);
        field_text(records, "channel", request->channel);
        field_text(records, "topic", request->topic);
        field_text(records, "source", sources[request->source]);
        field_text(records, "address", request->address);
        field_text(records, "account", request->account);
        field_flag(records, "mutes", request->mutes);
        field_flag(records, "lifts_topics", request->lifts_topics);
        field_text(records, "reason", request->reason);
        field_bytes(records, "tag", request->tag);
        field_number_if(records, "made_at", request->made_at > 0, request->made_at);
        field_bytes(records, "event", request->event);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "record_opt_out_requests", params, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        requests[cell_number(rows, row, 0)].has_changed = true;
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

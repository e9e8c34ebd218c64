#include "alertd/store/ledger_replies.h"

#include "ledger_call.h"
#include "row.h"

bool ledger_find_repliers(struct ledger *ledger, struct replier *repliers, size_t count,
                          GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    struct list *readings = params_list(params);
    bool is_needed = false;
    for (size_t i = 0; i < count; i++) {
        list_text(readings, repliers[i].address);
        list_text(readings, repliers[i].alias);
        is_needed |= repliers[i].address != NULL;
    }
    if (!is_needed)
        return true;
    g_autoptr(PGresult) rows = ledger_call(ledger, "last_accounts_at", params, error);
    for (struct row row = {rows, 0, text}; rows && row.index < PQntuples(rows); row.index++) {
        int64_t place = row_number(row, "place");
        struct replier *replier = &repliers[place / 2];
        if (replier->account)
            continue;
        replier->account = row_text(row, "account");
        replier->address = place % 2 ? replier->alias : replier->address;
    }
    return rows != NULL;
}

bool ledger_keep_replies(struct ledger *ledger, struct new_reply *replies, size_t count,
                         GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    for (const struct new_reply *reply = replies; reply < replies + count; reply++) {
        records_add(records);
        field_number(records, "index", reply - replies);
        field_text(records, "channel", reply->channel);
        field_text(records, "address", reply->address);
        field_text(records, "account", reply->account);
        field_bytes(records, "text", reply->text);
        field_bytes(records, "tag", reply->tag);
        field_number_if(records, "made_at", reply->made_at > 0, reply->made_at);
        field_bytes(records, "event", reply->event);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "keep_replies", params, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        replies[cell_number(rows, row, 0)].is_kept = true;
    return rows != NULL;
}

GArray *ledger_replies(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                       GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    params_texts(params, addresses);
    g_autoptr(PGresult) rows = ledger_call(ledger, "replies_of", params, error);
    if (!rows)
        return NULL;
    GArray *replies = g_array_new(false, false, sizeof(struct reply_report));
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct reply_report reply = {row_number(row, "at"), row_text(row, "channel"),
                                     row_text(row, "address"), row_text(row, "text")};
        g_array_append_val(replies, reply);
    }
    return replies;
}

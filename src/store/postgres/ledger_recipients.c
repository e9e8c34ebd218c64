#include "alertd/store/ledger_recipients.h"

#include "ledger_call.h"
#include "row.h"

bool ledger_load_recipients(struct ledger *ledger, const struct claim *const *claims, size_t count,
                            void (*found)(void *context, size_t index,
                                          const struct recipient_state *state),
                            void *context, GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    for (size_t i = 0; i < count; i++)
        list_text(ids, claims[i]->id.text);
    g_autoptr(PGresult) rows = ledger_call(ledger, "load_recipients", params, error);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct recipient_state state = {
            .address = row_text(row, "address"),
            .status = status_from_name(row_text(row, "status")),
            .is_final = row_flag(row, "is_final"),
            .record.attempts = (unsigned)row_number(row, "attempts"),
            .record.unknowns = (unsigned)row_number(row, "unknowns"),
            .record.refusals = (unsigned)row_number(row, "refusals"),
        };
        found(context, (size_t)row_number(row, "place"), &state);
    }
    return rows != NULL;
}

bool ledger_save_recipients(struct ledger *ledger, const struct recipient_state *states,
                            size_t count, GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    struct list *fences = params_list(params);
    struct list *addresses = params_list(params);
    struct list *places = params_list(params);
    struct list *statuses = params_list(params);
    struct list *finals = params_list(params);
    struct list *attempts = params_list(params);
    struct list *unknowns = params_list(params);
    struct list *refusals = params_list(params);
    struct list *replies = params_list(params);
    struct list *references = params_list(params);
    for (const struct recipient_state *it = states; it < states + count; it++) {
        list_text(ids, it->claim->id.text);
        list_number(fences, it->claim->fence);
        list_text(addresses, it->address);
        list_number(places, it->place);
        list_text(statuses, it->status == STATUS_UNCHANGED ? "queued" : status_name(it->status));
        list_flag(finals, it->is_final);
        list_number(attempts, it->record.attempts);
        list_number(unknowns, it->record.unknowns);
        list_number(refusals, it->record.refusals);
        list_bytes(replies, it->reply);
        list_bytes(references, it->reference);
    }
    return ledger_do(ledger, "save_recipients", params, error);
}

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

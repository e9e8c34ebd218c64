#include "alertd/store/ledger_feedback.h"

#include "ledger_call.h"
#include "row.h"

#include <jansson.h>

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* `lines` are find_reported()'s `recipients`. */
static void read_outcomes(struct reported *delivery, const char *lines, GStringChunk *text)
{
    g_auto(GStrv) recipients = g_strsplit(lines, "\n", -1);
    for (char **line = recipients; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", 3);
        for (size_t i = 0; g_strv_length(fields) == 3 && i < delivery->address_count; i++) {
            struct reported_address *to = &delivery->addresses[i];
            if (g_strcmp0(to->address, fields[1]) != 0)
                continue;
            to->reference = unless_empty(g_string_chunk_insert(text, fields[2]));
            to->was_refused = g_strv_contains(
                (const char *[]){"failed", "expired", "cancelled", NULL}, fields[0]);
        }
    }
    delivery->has_outcomes = true;
}

static void read_addresses(struct reported *delivery, struct row row)
{
    const char *list = unless_empty(row_text(row, "address"));
    delivery->address_count = 1;
    delivery->addresses[0] =
        (struct reported_address){list, row_text(row, "reference"), .state = delivery->state};
    if (!list || !strstr(list, ADDRESS_SEPARATOR))
        return;

    /* 0.1.0 keeps one reference and one state for a list, which are its first address's. */
    g_auto(GStrv) addresses = g_strsplit(list, ADDRESS_SEPARATOR, ADDRESS_LIST_MAX);
    const char *states_text = row_text(row, "remote_states");
    json_auto_t *states = states_text ? json_loads(states_text, 0, NULL) : NULL;
    delivery->address_count = g_strv_length(addresses);
    for (size_t i = 0; addresses[i]; i++) {
        const char *state = json_string_value(json_object_get(states, addresses[i]));
        delivery->addresses[i].address = g_string_chunk_insert(row.text, addresses[i]);
        if (states)
            delivery->addresses[i].state = state ? g_string_chunk_insert(row.text, state) : NULL;
    }
    const char *recipients = row_text(row, "recipients");
    if (recipients)
        read_outcomes(delivery, recipients, row.text);
}

GArray *ledger_find_reported(struct ledger *ledger, const struct report_key *keys, size_t count,
                             GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    struct list *references = params_list(params);
    for (size_t i = 0; i < count; i++) {
        list_text(ids, keys[i].delivery);
        list_bytes(references, keys[i].reference);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "find_reported", params, error);
    if (!rows)
        return NULL;

    GArray *found =
        g_array_sized_new(false, false, sizeof(struct reported), (guint)PQntuples(rows));
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct reported delivery = {
            .place = (size_t)row_number(row, "place"),
            .version = row_text(row, "version"),
            .id = row_text(row, "id"),
            .origin = row_text(row, "origin"),
            .channel = row_text(row, "channel"),
            .status = row_text(row, "status"),
            .state = row_text(row, "remote_state"),
            .carrier = row_text(row, "carrier"),
            .account = unless_empty(row_text(row, "account")),
            .customer = unless_empty(row_text(row, "customer")),
            .level = unless_empty(row_text(row, "level")),
            .balance = row_text(row, "balance"),
            .threshold = row_text(row, "threshold"),
            .is_leased = row_flag(row, "is_leased"),
            .is_waiting = row_flag(row, "is_waiting"),
            .is_in_doubt = row_flag(row, "is_in_doubt"),
            .attempted_at = row_number(row, "attempted_at"),
            .hops = (unsigned)row_number(row, "hops"),
        };
        read_addresses(&delivery, row);
        g_array_append_val(found, delivery);
    }
    return found;
}

/* NULL for a single address. */
static char *states_by_address(const struct reported *delivery)
{
    if (delivery->address_count == 1)
        return NULL;
    json_auto_t *states = json_object();
    for (size_t i = 0; i < delivery->address_count; i++)
        if (delivery->addresses[i].state)
            json_object_set_new(states, delivery->addresses[i].address,
                                json_string(delivery->addresses[i].state));
    return json_dumps(states, JSON_COMPACT);
}

bool ledger_note_arrivals(struct ledger *ledger, struct arrival_note *notes, size_t count,
                          GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    for (const struct arrival_note *note = notes; note < notes + count; note++) {
        g_autofree char *states = states_by_address(note->delivery);
        records_add(records);
        field_number(records, "index", note - notes);
        field_text(records, "id", note->delivery->id);
        field_text(records, "version", note->delivery->version);
        field_text(records, "state", note->state);
        field_text(records, "states", states);
        field_bytes(records, "detail", note->detail);
        if (note->has_loss)
            field_flag(records, "is_dead", note->is_dead_address);
        field_flag(records, "proves_sent", note->proves_sent);
        field_bytes(records, "event", note->event);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "note_arrivals", params, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        notes[cell_number(rows, row, 0)].is_written = true;
    return rows != NULL;
}

static void params_bodies(struct params *params, const GPtrArray *bodies)
{
    struct list *list = params_list(params);
    for (guint i = 0; i < bodies->len; i++)
        list_bytes(list, bodies->pdata[i]);
}

bool ledger_keep_early_reports(struct ledger *ledger, const char *channel, const GPtrArray *ours,
                               const GPtrArray *unmatched, unsigned *dropped, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel);
    params_bodies(params, ours);
    params_bodies(params, unmatched);
    g_autoptr(PGresult) rows = ledger_call(ledger, "keep_early_reports", params, error);
    *dropped = rows ? (unsigned)cell_number(rows, 0, 0) : 0;
    return rows != NULL;
}

GArray *ledger_take_early_reports(struct ledger *ledger, const GArray *done,
                                  struct early_pass *pass, unsigned wanted, GStringChunk *text,
                                  GError **error)
{
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    for (guint i = 0; i < done->len; i++)
        list_number(ids, g_array_index(done, int64_t, i));
    params_number(params, pass->after);
    params_number(params, pass->since);
    params_number(params, pass->until);
    params_number(params, wanted);
    g_autoptr(PGresult) rows = ledger_call(ledger, "take_early_reports", params, error);
    if (!rows)
        return NULL;
    GArray *reports = g_array_new(false, false, sizeof(struct early_report));
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct early_report report = {row_number(row, "id"), row_text(row, "channel"),
                                      row_text(row, "body"), row_flag(row, "is_last_try")};
        g_array_append_val(reports, report);
        pass->after = report.id;
    }
    return reports;
}

GPtrArray *ledger_take_unconfirmed(struct ledger *ledger, const struct channel *carrier,
                                   unsigned wanted, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, carrier->ledger_name);
    params_number(params, carrier->feedback.confirm_after);
    params_number(params, wanted);
    g_autoptr(PGresult) rows = ledger_call(ledger, "take_unconfirmed", params, error);
    if (!rows)
        return NULL;
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    for (int row = 0; row < PQntuples(rows); row++)
        g_ptr_array_add(ids, g_strdup(cell_text(rows, row, 0)));
    return ids;
}

bool ledger_advance_mailbox(struct ledger *ledger, const struct channel *channel, uint32_t validity,
                            uint32_t *uid, GError **error)
{
    g_autofree char *name =
        g_strconcat(channel->feedback.bounce_user, " ", channel->feedback.bounce_url, NULL);
    OWNED(params) params = params_new();
    params_bytes(params, name);
    params_number(params, validity);
    params_number(params, *uid);
    g_autoptr(PGresult) rows = ledger_call(ledger, "advance_mailbox", params, error);
    if (rows)
        *uid = (uint32_t)cell_number(rows, 0, 0);
    return rows != NULL;
}

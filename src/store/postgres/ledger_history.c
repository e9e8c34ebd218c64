/* The calls of ledger_reports.h that read deliveries. */
#include "alertd/core/address.h"
#include "alertd/store/ledger_reports.h"
#include "ledger_call.h"
#include "ledger_filter.h"
#include "row.h"

static void delivery_clear(void *delivery)
{
    g_array_unref(((struct delivery_report *)delivery)->recipients);
    g_array_unref(((struct delivery_report *)delivery)->earlier_attempts);
}

static GArray *deliveries_new(void)
{
    GArray *deliveries = g_array_new(false, false, sizeof(struct delivery_report));
    g_array_set_clear_func(deliveries, delivery_clear);
    return deliveries;
}

static struct delivery_report *delivery_at(const GArray *deliveries, int64_t index)
{
    return &g_array_index(deliveries, struct delivery_report, index);
}

static void add_delivery(GArray *deliveries, struct row row)
{
    struct delivery_report delivery = {
        .id = row_text(row, "id"),
        .origin = row_text(row, "origin"),
        .channel = row_text(row, "channel"),
        .account = row_text(row, "account"),
        .event = row_text(row, "event"),
        .address = row_address(row, "address"),
        .level = row_text(row, "level"),
        .status = row_text(row, "status"),
        .carrier = row_text(row, "carrier"),
        .reply = row_text(row, "reply"),
        .reference = row_text(row, "reference"),
        .remote_state = row_text(row, "remote_state"),
        .remote_detail = row_text(row, "remote_detail"),
        .created_at = row_number(row, "created_at"),
        .attempted_at = row_number(row, "attempted_at"),
        .done_at = row_number(row, "done_at"),
        .next_at = row_number(row, "next_at"),
        .remote_at = row_number(row, "remote_at"),
        .attempts = row_number(row, "attempts"),
        .unknowns = row_number(row, "unknowns"),
        .lapses = row_number(row, "lapses"),
        .recipients = g_array_new(false, false, sizeof(struct recipient_report)),
        .earlier_attempts = g_array_new(false, false, sizeof(struct attempt_report)),
        .balance = row_amount(row, "balance"),
        .threshold = row_amount(row, "threshold"),
        .segments = row_number(row, "segments"),
        .escalated_from = row_text(row, "escalated_from"),
        .recovered_at = row_number(row, "recovered_at"),
    };
    g_array_append_val(deliveries, delivery);
}

static PGresult *ask_about(struct ledger *ledger, const char *function, const GArray *deliveries,
                           GError **error)
{
    OWNED(params) params = params_new();
    struct list *ids = params_list(params);
    for (unsigned i = 0; i < deliveries->len; i++)
        list_text(ids, delivery_at(deliveries, i)->id);
    return ledger_call(ledger, function, params, error);
}

/* One address has no outcome apart from its delivery's. Nor has a list that is still untried, or
 * that 0.1.0 sent to. */
static void assume_recipients(struct delivery_report *delivery, GStringChunk *text)
{
    g_auto(GStrv) addresses = g_strsplit(delivery->address, ADDRESS_SEPARATOR, -1);
    for (char **address = addresses; *address; address++) {
        struct recipient_report recipient = {g_string_chunk_insert(text, *address),
                                             delivery->status, delivery->reply,
                                             delivery->remote_state};
        g_array_append_val(delivery->recipients, recipient);
    }
}

static bool add_recipients(struct ledger *ledger, GArray *deliveries, GStringChunk *text,
                           GError **error)
{
    g_autoptr(PGresult) rows = ask_about(ledger, "recipient_reports", deliveries, error);
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct recipient_report recipient = {
            .address = row_address(row, "address"),
            .status = row_text(row, "status"),
            .reply = row_text(row, "reply"),
            .remote_state = row_text(row, "remote_state"),
        };
        g_array_append_val(delivery_at(deliveries, row_number(row, "place"))->recipients,
                           recipient);
    }
    for (unsigned i = 0; i < deliveries->len; i++) {
        struct delivery_report *delivery = delivery_at(deliveries, i);
        if (delivery->address && delivery->recipients->len == 0)
            assume_recipients(delivery, text);
    }
    return rows != NULL;
}

static bool add_attempts(struct ledger *ledger, GArray *deliveries, GStringChunk *text,
                         GError **error)
{
    g_autoptr(PGresult) rows = ask_about(ledger, "earlier_attempts", deliveries, error);
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct attempt_report attempt = {
            .number = row_number(row, "number"),
            .at = row_number(row, "at"),
            .address = row_address(row, "address"),
            .carrier = row_text(row, "carrier"),
            .status = row_text(row, "status"),
            .reply = row_text(row, "reply"),
        };
        g_array_append_val(delivery_at(deliveries, row_number(row, "place"))->earlier_attempts,
                           attempt);
    }
    return rows != NULL;
}

static bool add_details(struct ledger *ledger, GArray *deliveries, GStringChunk *text,
                        GError **error)
{
    return deliveries->len == 0 || (add_recipients(ledger, deliveries, text, error) &&
                                    add_attempts(ledger, deliveries, text, error));
}

GArray *ledger_history(struct ledger *ledger, const struct history_filter *filter, unsigned wanted,
                       GStringChunk *text, GError **error)
{
    g_autoptr(GArray) deliveries = deliveries_new();
    struct history_filter rest = *filter;
    do {
        OWNED(params) params = params_of_filter(&rest);
        params_number(params, wanted - deliveries->len);
        g_autoptr(PGresult) rows = ledger_call(ledger, "history", params, error);
        if (!rows)
            return NULL;
        rest.before = NULL;
        for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++)
            if (row_text(row, "status"))
                add_delivery(deliveries, row);
            else
                rest.before = row_text(row, "id");
    } while (rest.before && deliveries->len < wanted);
    return add_details(ledger, deliveries, text, error) ? g_steal_pointer(&deliveries) : NULL;
}

GArray *ledger_latest(struct ledger *ledger, const char *account, GStringChunk *text,
                      GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    g_autoptr(PGresult) rows = ledger_call(ledger, "latest", params, error);
    if (!rows)
        return NULL;
    g_autoptr(GArray) deliveries = deliveries_new();
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++)
        add_delivery(deliveries, row);
    return add_details(ledger, deliveries, text, error) ? g_steal_pointer(&deliveries) : NULL;
}

bool ledger_add_texts(struct ledger *ledger, GArray *deliveries, unsigned *count,
                      GStringChunk *text, GError **error)
{
    *count = deliveries->len;
    if (deliveries->len == 0)
        return true;
    g_autoptr(PGresult) rows = ask_about(ledger, "kept_texts", deliveries, error);
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        int64_t place = row_number(row, "place");
        if (row_flag(row, "is_left_out")) {
            *count = (unsigned)place;
            break;
        }
        struct delivery_report *delivery = delivery_at(deliveries, place);
        delivery->subject = row_text(row, "subject");
        delivery->text = row_text(row, "text");
        delivery->html = row_text(row, "html");
    }
    return rows != NULL;
}

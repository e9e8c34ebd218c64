#include "api_answers.h"

#include "alertd/ops/emit.h"
#include "alertd/ops/episodes.h"
#include "alertd/ops/explain.h"
#include "alertd/ops/status.h"
#include "calls.h"

static const char description[] = {
#include "assets/openapi.json.inc"
};

static int append(const char *piece, size_t length, void *out)
{
    g_string_append_len(out, piece, (gssize)length);
    return 0;
}

void api_reply(struct exchange *exchange, unsigned status, json_t *json)
{
    GString *out = exchange_reply(exchange, status, "application/json");
    json_dump_callback(json, append, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_string_append_c(out, '\n');
    json_decref(json);
}

void api_description(struct exchange *exchange)
{
    g_string_append(exchange_reply(exchange, MHD_HTTP_OK, "application/json"), description);
}

void api_status(struct exchange *exchange)
{
    OWNED(status_report) status = status_take(exchange->ops);
    status_ask_sources(status, exchange->ops);
    api_reply(exchange, MHD_HTTP_OK, status_json(status));
}

/* These answers are arrays, which have no room for it. */
static void tell_where_records_begin(struct exchange *exchange, const GPtrArray *notes)
{
    for (unsigned i = 0; i < notes->len; i++) {
        const struct note *note = notes->pdata[i];
        if (note->kind == NOTE_RECORDS_BEGIN)
            exchange_add_header(exchange, "Records-Begin", "%s", clock_format(note->at).text);
    }
}

void api_report(struct exchange *exchange)
{
    OWNED(cost_report) report = calls_make_report(exchange, NULL, NULL);
    if (!report)
        return;
    if (calls_flag(exchange, "total"))
        cost_report_fold(report);
    tell_where_records_begin(exchange, report->notes);
    api_reply(exchange, MHD_HTTP_OK, cost_report_json(report));
}

void api_run_outs(struct exchange *exchange)
{
    g_autoptr(GError) error = NULL;
    OWNED(run_out_report) report =
        !ops_connect(exchange->ops, LEDGER_REQUIRED, &error)
            ? NULL
            : run_out_report_make(exchange->ops, exchange_field(exchange, "since"),
                                  exchange_field(exchange, "until"),
                                  exchange_field(exchange, "notice"), &error);
    if (!report) {
        calls_fail(exchange, error);
        return;
    }
    tell_where_records_begin(exchange, report->notes);
    api_reply(exchange, MHD_HTTP_OK, run_out_report_json(report));
}

void api_warned(struct exchange *exchange)
{
    struct warning_query query = {.account = exchange_field(exchange, "account"),
                                  .notice = exchange_field(exchange, "notice"),
                                  .at = exchange_field(exchange, "at"),
                                  .rule = exchange_field(exchange, "rule")};
    g_autoptr(GError) error = NULL;
    OWNED(warning) warning = !ops_connect(exchange->ops, LEDGER_REQUIRED, &error)
                                 ? NULL
                                 : warning_find(exchange->ops, &query, &error);
    if (warning)
        api_reply(exchange, MHD_HTTP_OK, warning_json(warning));
    else
        calls_fail(exchange, error);
}

void api_preview(struct exchange *exchange)
{
    OWNED(preview) preview = calls_make_preview(exchange);
    if (!preview)
        return;
    /* A rule without channels is never scanned. */
    api_reply(exchange, MHD_HTTP_OK,
              preview->channel_count ? json_pack("[o]", preview_json(preview)) : json_array());
}

void api_account(struct exchange *exchange)
{
    g_autoptr(GPtrArray) ids = calls_find_accounts(exchange, LEDGER_OPTIONAL);
    if (!ids)
        return;
    json_auto_t *accounts = json_array();
    for (unsigned i = 0; i < MIN(ids->len, EXPLAIN_MOST_ACCOUNTS); i++) {
        g_autoptr(GError) error = NULL;
        OWNED(explanation) explanation = explanation_make(exchange->ops, ids->pdata[i], &error);
        if (!explanation) {
            calls_fail(exchange, error);
            return;
        }
        json_array_append_new(accounts, explanation_json(explanation));
    }
    api_reply(exchange, MHD_HTTP_OK, json_incref(accounts));
}

void api_deliveries(struct exchange *exchange)
{
    OWNED(history) history = calls_open_history(exchange, NULL);
    const GArray *page = calls_read_history(exchange, history);
    if (!page)
        return;
    json_auto_t *deliveries = json_array();
    for (unsigned i = 0; i < page->len; i++)
        json_array_append_new(
            deliveries,
            delivery_json(exchange->config, &g_array_index(page, struct delivery_report, i)));
    if (history_more(history)) {
        g_autofree char *query = calls_next_query(exchange, history_more(history));
        exchange_add_header(exchange, "Link", "<" API_ROOT "/deliveries?%s>; rel=\"next\"", query);
    }
    tell_where_records_begin(exchange, history_notes(history));
    api_reply(exchange, MHD_HTTP_OK, json_incref(deliveries));
}

void api_emit(struct exchange *exchange)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_emit(exchange->ops, exchange->body->str, exchange->body->len, &error);
    if (result)
        api_reply(exchange, MHD_HTTP_OK, result);
    else if (ops_failure(error) == FAILURE_REFUSED)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s", error->message);
    else
        calls_fail(exchange, error);
}

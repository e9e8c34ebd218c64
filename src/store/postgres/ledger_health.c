#include "alertd/store/ledger_health.h"

#include "alertd/base/identifier.h"
#include "ledger_call.h"
#include "row.h"

#include <unistd.h>

/* The 10 minutes of the index delivery_late, and one for an id that is older than its row. */
#define PROMPT_ATTEMPT (11 * MINUTE)

bool ledger_publish_outages(struct ledger *ledger, const char *daemon, const GArray *outages,
                            GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, daemon);
    struct list *peers = params_list(params);
    struct list *names = params_list(params);
    struct list *reasons = params_list(params);
    struct list *effects = params_list(params);
    struct list *ages = params_list(params);
    for (guint i = 0; i < outages->len; i++) {
        const struct outage *outage = &g_array_index(outages, struct outage, i);
        list_text(peers, outage->peer);
        list_text(names, outage->name);
        list_bytes(reasons, outage->reason);
        list_text(effects, outage->effect);
        list_number(ages, outage->age);
    }
    return ledger_do(ledger, "publish_outages", params, error);
}

GArray *ledger_outages(struct ledger *ledger, GStringChunk *text, GError **error)
{
    OWNED(params) none = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "open_outages", none, error);
    GArray *outages = rows ? g_array_new(false, false, sizeof(struct outage)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct outage outage = {
            .peer = row_text(row, "peer"),
            .name = row_text(row, "name"),
            .reason = row_text(row, "reason"),
            .effect = row_text(row, "effect"),
            .age = ledger_now(ledger) - row_number(row, "since"),
        };
        g_array_append_val(outages, outage);
    }
    return outages;
}

GArray *ledger_queue_reports(struct ledger *ledger, unsigned most, GStringChunk *text,
                             GError **error)
{
    OWNED(params) params = params_new();
    params_number(params, most);
    params_text(params, g_get_host_name());
    params_number(params, getpid());
    g_autoptr(PGresult) rows = ledger_call(ledger, "queue_reports", params, error);
    GArray *reports = rows ? g_array_new(false, false, sizeof(struct queue_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct queue_report report = {
            .channel = row_text(row, "channel"),
            .origin = row_text(row, "origin"),
            .accounts = row_text(row, "reads"),
            .is_served_elsewhere = row_flag(row, "is_served"),
            .waiting = row_number(row, "waiting"),
            .due = row_number(row, "due"),
            .due_since = row_number(row, "due_since"),
            .unanswered = row_number(row, "unanswered"),
            .failed_at = row_number(row, "failed_at"),
            .newest_queued_at = row_number(row, "newest_queued_at"),
            .reply = row_text(row, "reply"),
            .address = row_text(row, "address"),
            .accepted_at = row_number(row, "accepted_at"),
            .last_slot = row_number(row, "last_slot"),
            .spacing = g_ascii_strtod(row_text(row, "spacing"), NULL),
            .is_down = row_flag(row, "is_down"),
        };
        g_array_append_val(reports, report);
    }
    return reports;
}

GArray *ledger_losing_channels(struct ledger *ledger, wall_time since, unsigned fewest,
                               GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_number(params, since);
    params_text(params, identifier_floor(since - PROMPT_ATTEMPT).text);
    params_number(params, fewest);
    g_autoptr(PGresult) rows = ledger_call(ledger, "losing_channels", params, error);
    GArray *reports = rows ? g_array_new(false, false, sizeof(struct loss_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct loss_report report = {row_text(row, "channel"), row_number(row, "lost"),
                                     row_number(row, "attempted"), row_number(row, "since")};
        g_array_append_val(reports, report);
    }
    return reports;
}

GArray *ledger_losses(struct ledger *ledger, const struct loss_report *report, unsigned most,
                      GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, report->channel);
    params_number(params, report->since - 1);
    params_number(params, most);
    g_autoptr(PGresult) rows = ledger_call(ledger, "loss_reasons", params, error);
    GArray *losses = rows ? g_array_new(false, false, sizeof(struct loss)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct loss loss = {row_text(row, "reason"), row_text(row, "address")};
        g_array_append_val(losses, loss);
    }
    return losses;
}

GArray *ledger_work_in_progress(struct ledger *ledger, GStringChunk *text, GError **error)
{
    OWNED(params) none = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "work_in_progress", none, error);
    GArray *reports = rows ? g_array_new(false, false, sizeof(struct work_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct work_report report = {row_text(row, "rule"), row_number(row, "since"),
                                     row_number(row, "usual_ms")};
        g_array_append_val(reports, report);
    }
    return reports;
}

bool ledger_attended_at(struct ledger *ledger, wall_time *at, GError **error)
{
    OWNED(params) none = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "attended_at", none, error);
    *at = rows ? cell_number(rows, 0, 0) : 0;
    return rows != NULL;
}

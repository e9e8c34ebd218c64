#include "alertd/store/ledger_reports.h"

#include "ledger_call.h"
#include "row.h"

/* Sorts after every id. */
#define NO_BOUND "~"

/* For a function of one argument, or of none if that is NULL. */
static PGresult *ask(struct ledger *ledger, const char *function, const char *argument,
                     GError **error)
{
    OWNED(params) params = params_new();
    if (argument)
        params_text(params, argument);
    return ledger_call(ledger, function, params, error);
}

static void add_delivery(GArray *deliveries, struct row row)
{
    struct delivery_report delivery = {
        .id = row_text(row, "id"),
        .origin = row_text(row, "origin"),
        .channel = row_text(row, "channel"),
        .account = row_text(row, "account"),
        .event = row_text(row, "event"),
        .address = row_text(row, "address"),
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
    };
    g_array_append_val(deliveries, delivery);
}

static PGresult *read_stretch(struct ledger *ledger, const struct history_filter *filter,
                              const char *before, unsigned wanted, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, filter->id);
    params_text(params, filter->event);
    params_text(params, filter->status);
    params_text(params, filter->origin);
    params_text(params, filter->channel);
    params_text(params, identifier_floor(MAX(filter->since, 0)).text);
    params_text(params, before);
    params_number(params, wanted);
    return ledger_call(ledger, "history", params, error);
}

GArray *ledger_history(struct ledger *ledger, const struct history_filter *filter, unsigned wanted,
                       GStringChunk *text, GError **error)
{
    g_autoptr(GArray) deliveries = g_array_new(false, false, sizeof(struct delivery_report));
    const char *before = filter->before ? filter->before : NO_BOUND;
    while (before && deliveries->len < wanted) {
        g_autoptr(PGresult) rows =
            read_stretch(ledger, filter, before, wanted - deliveries->len, error);
        if (!rows)
            return NULL;
        before = NULL;
        for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++)
            if (row_text(row, "status"))
                add_delivery(deliveries, row);
            else
                before = row_text(row, "id");
    }
    return g_steal_pointer(&deliveries);
}

GArray *ledger_latest(struct ledger *ledger, const char *account, GStringChunk *text,
                      GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "latest", account, error);
    GArray *deliveries = rows ? g_array_new(false, false, sizeof(struct delivery_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++)
        add_delivery(deliveries, row);
    return deliveries;
}

GArray *ledger_marks(struct ledger *ledger, const char *account, GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "marks", account, error);
    GArray *marks = rows ? g_array_new(false, false, sizeof(struct mark)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct mark mark = {
            .at = row_number(row, "at"),
            .who = row_text(row, "who"),
            .command = row_text(row, "command"),
            .target = row_text(row, "target"),
            .reason = row_text(row, "reason"),
        };
        g_array_append_val(marks, mark);
    }
    return marks;
}

GArray *ledger_daemons(struct ledger *ledger, GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "daemon_reports", NULL, error);
    GArray *daemons = rows ? g_array_new(false, false, sizeof(struct daemon_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct daemon_report daemon = {
            .host = row_text(row, "host"),
            .version = row_text(row, "version"),
            .pid = row_number(row, "pid"),
            .started_at = row_number(row, "started_at"),
            .is_once = row_flag(row, "is_once"),
        };
        g_array_append_val(daemons, daemon);
    }
    return daemons;
}

bool ledger_rule_report(struct ledger *ledger, const struct rule *rule, struct rule_report *report,
                        GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "rule_report", rule->ledger_name, error);
    struct row row = {rows, 0, text};
    *report = (struct rule_report){
        .failure = row_text(row, "failure"),
        .failures = row_number(row, "failures"),
        .succeeded_at = row_number(row, "succeeded_at"),
        .held_since = row_number(row, "held_since"),
        .tally.due = row_number(row, "due"),
        .tally.queued = row_number(row, "queued"),
        .tally.suppressed = row_number(row, "suppressed"),
        .tally.skipped = row_number(row, "skipped"),
        .tally.held = row_number(row, "held"),
        .took = row_number(row, "took_ms"),
        .is_scanning = row_flag(row, "is_scanning"),
        .by_once = row_flag(row, "by_once"),
        .is_released = row_flag(row, "released"),
    };
    return rows != NULL;
}

bool ledger_channel_report(struct ledger *ledger, const struct channel *channel,
                           struct channel_report *report, GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_number(params, calendar_day(channel->timezone, ledger_now(ledger)).number);
    g_autoptr(PGresult) rows = ledger_call(ledger, "channel_report", params, error);
    struct row row = {rows, 0, text};
    *report = (struct channel_report){
        .down_reason = row_text(row, "down_reason"),
        .down_since = row_number(row, "down_since"),
        .used_today = row_number(row, "used_today"),
    };
    return rows != NULL;
}

bool ledger_backlog(struct ledger *ledger, const struct channel *channel, struct backlog *backlog,
                    GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_text(params, identifier_floor(ledger_now(ledger) - DAY).text);
    g_autoptr(PGresult) rows = ledger_call(ledger, "backlog", params, error);
    struct row row = {.rows = rows};
    *backlog = (struct backlog){
        .queued = row_number(row, "queued"),
        .retrying = row_number(row, "retrying"),
        .deferred = row_number(row, "deferred"),
        .lag = row_number(row, "lag_ms"),
        .lost = row_number(row, "lost"),
    };
    return rows != NULL;
}

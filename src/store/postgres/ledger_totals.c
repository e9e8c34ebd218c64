#include "alertd/store/ledger_totals.h"

#include "ledger_call.h"
#include "ledger_filter.h"
#include "row.h"

static struct counts read_counts(struct row row)
{
    return (struct counts){
        .sent = row_number(row, "sent"),
        .delivered = row_number(row, "delivered"),
        .undelivered = row_number(row, "undelivered"),
        .failed = row_number(row, "failed"),
    };
}

static struct params *params_of_period(wall_time since, wall_time until)
{
    struct params *params = params_new();
    params_text(params, first_id_ending_at(since).text);
    params_text(params, last_id_ending_at(until).text);
    params_number(params, MAX(since, 0));
    params_number(params, until);
    return params;
}

GArray *ledger_totals(struct ledger *ledger, const struct config *config, wall_time since,
                      wall_time until, GStringChunk *text, GError **error)
{
    OWNED(params) params = params_of_period(since, until);
    struct list *carriers = params_list(params);
    struct list *prices = params_list(params);
    for (size_t i = 0; i < config->channel_count; i++) {
        list_text(carriers, config->channels[i].ledger_name);
        list_text(prices, config->channels[i].price);
    }
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "totals", params, error);
    GArray *totals = rows ? g_array_new(false, false, sizeof(struct total)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct total total = {
            .origin = row_text(row, "origin"),
            .channel = row_text(row, "channel"),
            .counts = read_counts(row),
            .unknown = row_number(row, "unknown"),
            .messages = row_number(row, "messages"),
            .segments = row_number(row, "segments"),
            .cost = row_text(row, "cost"),
        };
        g_array_append_val(totals, total);
    }
    return totals;
}

GArray *ledger_recovery_totals(struct ledger *ledger, wall_time since, wall_time until,
                               GStringChunk *text, GError **error)
{
    OWNED(params) params = params_of_period(since, until);
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "recovery_totals", params, error);
    GArray *totals = rows ? g_array_new(false, false, sizeof(struct total)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct total total = {
            .origin = row_text(row, "origin"),
            .channel = row_text(row, "channel"),
            .recovered = row_number(row, "accounts"),
            .median_recovery = row_number(row, "median_ms"),
        };
        g_array_append_val(totals, total);
    }
    return totals;
}

bool ledger_activity(struct ledger *ledger, const wall_time *times, struct counts *counts,
                     unsigned steps, GError **error)
{
    OWNED(params) params = params_new();
    struct list *bounds = params_list(params);
    struct list *firsts = params_list(params);
    struct list *befores = params_list(params);
    for (unsigned i = 0; i <= steps; i++) {
        list_number(bounds, MAX(times[i], 0));
        list_text(firsts, first_id_ending_at(times[i]).text);
        list_text(befores, last_id_ending_at(times[i]).text);
    }
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "activity", params, error);
    for (unsigned i = 0; i < steps; i++)
        counts[i] = read_counts((struct row){.rows = rows, .index = (int)i});
    return rows != NULL;
}

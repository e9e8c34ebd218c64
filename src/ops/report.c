#include "alertd/ops/report.h"

#include "alertd/base/thread.h"
#include "alertd/core/amount.h"
#include "alertd/ops/names.h"
#include "period.h"

/* Ids are made by clocks that may be a little ahead of ours. */
#define OPEN_END DAY

static void add_to_sum(struct cost_report *report, const struct total *total)
{
    struct total *sum = &report->sum;
    sum->counts.sent += total->counts.sent;
    sum->counts.delivered += total->counts.delivered;
    sum->counts.undelivered += total->counts.undelivered;
    sum->counts.failed += total->counts.failed;
    sum->unknown += total->unknown;
    sum->messages += total->messages;
    sum->segments += total->segments;
    if (!total->cost)
        return;
    g_autofree char *cost = amount_add(sum->cost ? sum->cost : "0", total->cost);
    g_autofree char *tidy = amount_tidy(cost);
    sum->cost = g_string_chunk_insert(report->text, tidy);
}

static void add_row(struct cost_report *report, const struct config *config, struct total total)
{
    const struct channel *channel = config_channel_in_ledger(config, total.channel);
    const char *cost = !total.cost && channel && channel->price ? "0" : total.cost;
    g_autofree char *tidy = amount_is_valid(cost) ? amount_tidy(cost) : NULL;
    total.cost = tidy ? g_string_chunk_insert(report->text, tidy) : NULL;
    total.origin = names_show_origin(config, total.origin);
    total.channel = names_show_channel(config, total.channel);
    g_array_append_val(report->totals, total);
    add_to_sum(report, &total);
}

/* Removes it from `found`. All zero if it is not there. */
static struct total take_total(GArray *found, const char *origin, const struct channel *channel)
{
    for (unsigned i = 0; i < found->len; i++) {
        struct total total = g_array_index(found, struct total, i);
        if (g_str_equal(total.origin, origin) && g_str_equal(total.channel, channel->ledger_name)) {
            g_array_remove_index(found, i);
            return total;
        }
    }
    return (struct total){.origin = origin, .channel = channel->ledger_name};
}

static void add_rows(struct cost_report *report, const struct config *config, GArray *found)
{
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        for (size_t i = 0; i < rule->channel_count; i++)
            add_row(report, config,
                    take_total(found, rule->ledger_name, rule->channels[i].channel));
    for (size_t r = 0; r < config->route_count; r++) {
        const struct route *route = &config->routes[r];
        for (size_t i = 0; i < route->notify_count; i++)
            add_row(report, config, take_total(found, route->ledger_name, route->notify[i]));
    }
    for (unsigned i = 0; i < found->len; i++)
        add_row(report, config, g_array_index(found, struct total, i));
}

/* Recoveries take longer to count than all the rest, so they get a thread and a connection. */
struct recovery_count {
    struct ledger *ledger;
    wall_time since, until;
    GStringChunk *text;
    GArray *totals;
    GError *failure;
};

static void *count_recoveries(void *argument)
{
    struct recovery_count *count = argument;
    count->totals = ledger_recovery_totals(count->ledger, count->since, count->until, count->text,
                                           &count->failure);
    return NULL;
}

static void add_recoveries(GArray *totals, const GArray *recoveries)
{
    for (guint r = 0; r + 1 < recoveries->len; r++) {
        const struct total *found = &g_array_index(recoveries, struct total, r);
        for (guint i = 0; i < totals->len; i++) {
            struct total *total = &g_array_index(totals, struct total, i);
            if (g_str_equal(total->origin, found->origin) &&
                g_str_equal(total->channel, found->channel)) {
                total->recovered = found->recovered;
                total->median_recovery = found->median_recovery;
            }
        }
    }
}

struct cost_report *cost_report_make(const struct ops *ops, const char *since, const char *until,
                                     report_sideline *meanwhile, void *context, GError **error)
{
    wall_time now = ops_now(ops);
    struct period period;
    if (!period_read(ops, since, until, &period, error))
        return NULL;
    struct cost_report *report = g_new(struct cost_report, 1);
    *report = (struct cost_report){.since = period.since,
                                   .until = period.until ? period.until : now,
                                   .totals = g_array_new(false, false, sizeof(struct total)),
                                   .notes = notes_new(),
                                   .text = g_string_chunk_new(1024)};
    period_note_gap(ops, period, report->notes);
    ops_progress(ops, "counting deliveries");
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    struct recovery_count count = {.ledger = ops->ledger,
                                   .since = period.since,
                                   .until = period.until ? period.until : now + OPEN_END,
                                   .text = names};
    pthread_t thread = thread_start("report", count_recoveries, &count);
    g_autoptr(GArray) found =
        ledger_totals(ops->ledger, ops->config, count.since, count.until, report->text, error);
    bool is_counted = found && (!meanwhile || meanwhile(context, report, error));
    pthread_join(thread, NULL);

    g_autoptr(GArray) recoveries = count.totals;
    g_autoptr(GError) failure = count.failure;
    if (is_counted && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    if (!is_counted || !recoveries) {
        cost_report_free(report);
        return NULL;
    }
    add_recoveries(found, recoveries);
    add_rows(report, ops->config, found);
    report->sum.recovered = g_array_index(recoveries, struct total, recoveries->len - 1).recovered;
    return report;
}

void cost_report_fold(struct cost_report *report)
{
    g_array_append_val(g_array_set_size(report->totals, 0), report->sum);
}

void cost_report_free(struct cost_report *report)
{
    g_array_unref(report->totals);
    g_ptr_array_unref(report->notes);
    g_string_chunk_free(report->text);
    g_free(report);
}

/* Every metric is a gauge. The config's names need no escaping in a label. */
#include "alertd/ops/episodes.h"
#include "alertd/ops/status.h"

enum metric {
    HEALTHY,
    SERVICE_UP,
    DAEMONS,
    EVENTS,
    SCAN_SUCCESS,
    SCAN_DURATION,
    SCAN_FAILURES,
    SCAN_ALERTS,
    RUN_OUTS,
    WARNED_IN_TIME,
    CHANNEL_UP,
    WAITING,
    LAG,
    LOST,
    STRANDED,
    METRIC_COUNT,
};

static const struct {
    const char *name, *help;
    const char *label, *second_label;
} metrics[METRIC_COUNT] = {
    [HEALTHY] = {"healthy", "1 if alertd status finds no problem.", NULL, NULL},
    [SERVICE_UP] = {"service_up", "1 if the service answers.", "service", NULL},
    [DAEMONS] = {"daemons", "Daemons that are alive.", NULL, NULL},
    [EVENTS] = {"events", "Events in the lists in Redis.", "list", NULL},
    [SCAN_SUCCESS] = {"scan_success_timestamp_seconds", "When a scan last succeeded, or 0.", "rule",
                      NULL},
    [SCAN_DURATION] = {"scan_duration_seconds", "How long the last good scan took.", "rule", NULL},
    [SCAN_FAILURES] = {"scan_failures", "Scans that have failed in a row.", "rule", NULL},
    [SCAN_ALERTS] = {"scan_alerts", "What the last good scan found due.", "rule", "result"},
    [RUN_OUTS] = {"run_outs", "The last week's, by whether they were warned a day ahead.", "rule",
                  "result"},
    [WARNED_IN_TIME] = {"warned_in_time_ratio", "The share of those that were.", "rule", NULL},
    [CHANNEL_UP] = {"channel_up", "0 while the breaker is open.", "channel", NULL},
    [WAITING] = {"deliveries_waiting", "Deliveries that have not ended.", "channel", "status"},
    [LAG] = {"delivery_lag_seconds", "The longest that a delivery has been due.", "channel", NULL},
    [LOST] = {"deliveries_lost", "The last day's that failed, expired, bounced or stayed unknown.",
              "channel", NULL},
    [STRANDED] = {"deliveries_stranded", "Those whose rule, route or channel is gone.", NULL, NULL},
};

/* The lines of each metric, which must be printed together. */
struct sheet {
    GString *lines[METRIC_COUNT];
};

/* `first` and `second` are the values of the labels that the metric has. */
static void add(struct sheet *sheet, enum metric metric, const char *first, const char *second,
                double value)
{
    const char *name = metrics[metric].name;
    if (!sheet->lines[metric]) {
        sheet->lines[metric] = g_string_new(NULL);
        g_string_printf(sheet->lines[metric], "# HELP alertd_%s %s\n# TYPE alertd_%s gauge\n", name,
                        metrics[metric].help, name);
    }
    GString *lines = sheet->lines[metric];
    g_string_append_printf(lines, "alertd_%s", name);
    if (first)
        g_string_append_printf(lines, "{%s=\"%s\"", metrics[metric].label, first);
    if (second)
        g_string_append_printf(lines, ",%s=\"%s\"", metrics[metric].second_label, second);
    g_string_append_printf(lines, "%s %.15g\n", first ? "}" : "", value);
}

static void add_rule(struct sheet *sheet, const char *name, const struct rule_report *rule)
{
    add(sheet, SCAN_SUCCESS, name, NULL, (double)rule->succeeded_at / SECOND);
    add(sheet, SCAN_DURATION, name, NULL, (double)rule->took / SECOND);
    add(sheet, SCAN_FAILURES, name, NULL, (double)rule->failures);
    add(sheet, SCAN_ALERTS, name, "queued", (double)rule->tally.queued);
    add(sheet, SCAN_ALERTS, name, "suppressed", (double)rule->tally.suppressed);
    add(sheet, SCAN_ALERTS, name, "skipped", (double)rule->tally.skipped);
    add(sheet, SCAN_ALERTS, name, "held", (double)rule->tally.held);
}

static void add_run_outs(struct sheet *sheet, const struct ops *ops)
{
    OWNED(run_out_report) report = run_out_report_make(ops, "7d", NULL, "1d", NULL);
    for (unsigned i = 0; report && i < report->rows->len; i++) {
        const struct run_out_row *row = &g_array_index(report->rows, struct run_out_row, i);
        double all = (double)run_out_count(row);
        add(sheet, RUN_OUTS, row->rule, "in_time", (double)row->in_time);
        add(sheet, RUN_OUTS, row->rule, "late", (double)row->late);
        add(sheet, RUN_OUTS, row->rule, "unwarned", (double)row->unwarned);
        if (all > 0)
            add(sheet, WARNED_IN_TIME, row->rule, NULL, (double)row->in_time / all);
    }
}

static void add_channel(struct sheet *sheet, const char *name, const struct channel_status *channel)
{
    add(sheet, CHANNEL_UP, name, NULL, !channel->report.down_since);
    add(sheet, WAITING, name, "queued", (double)channel->backlog.queued);
    add(sheet, WAITING, name, "retry", (double)channel->backlog.retrying);
    add(sheet, WAITING, name, "deferred", (double)channel->backlog.deferred);
    add(sheet, LAG, name, NULL, (double)channel->backlog.lag / SECOND);
    add(sheet, LOST, name, NULL, (double)channel->backlog.lost);
}

void status_metrics(const struct ops *ops, const struct status_report *status, GString *out)
{
    const struct config *config = status->config;
    struct sheet sheet = {0};
    add(&sheet, HEALTHY, NULL, NULL, status->problems->len == 0);
    add(&sheet, SERVICE_UP, "postgres", NULL, status->postgres_answers);
    add(&sheet, SERVICE_UP, "redis", NULL, status->redis_answers);
    if (status->redis_answers) {
        add(&sheet, EVENTS, "waiting", NULL, (double)status->events.waiting);
        add(&sheet, EVENTS, "dead", NULL, (double)status->events.dead);
    }
    if (status->has_ledger) {
        add(&sheet, DAEMONS, NULL, NULL, status->daemons->len);
        add_run_outs(&sheet, ops);
        add(&sheet, STRANDED, NULL, NULL, (double)status->stranded);
        for (size_t i = 0; i < config->rule_count; i++)
            if (config->rules[i].channel_count > 0)
                add_rule(&sheet, config->rules[i].name, &status->rules[i]);
        for (size_t i = 0; i < config->channel_count; i++)
            add_channel(&sheet, config->channels[i].name, &status->channels[i]);
    }
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        g_autoptr(GString) lines = sheet.lines[i];
        if (lines)
            g_string_append(out, lines->str);
    }
}

#include "alertd/ops/status.h"
#include "command.h"
#include "table.h"

#include <inttypes.h>

static void print_daemons(const struct status_report *status)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "DAEMON PID VERSION STARTED");
    for (unsigned i = 0; i < status->daemons->len; i++) {
        struct daemon_report *daemon = &g_array_index(status->daemons, struct daemon_report, i);
        table_cell(table, "%s%s", daemon->host, daemon->is_once ? " (once)" : "");
        table_cell(table, "%" PRId64, daemon->pid);
        table_cell(table, "%s", daemon->version);
        table_cell(table, "%s", local_time(daemon->started_at).text);
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_rules(const struct status_report *status)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "RULE SCANNED TOOK DUE QUEUED SUPPRESSED SKIPPED HELD");
    for (size_t i = 0; i < status->config->rule_count; i++) {
        const struct rule_report *rule = &status->rules[i];
        if (status->config->rules[i].channel_count == 0)
            continue;
        table_cell(table, "%s", status->config->rules[i].name);
        if (rule->succeeded_at) {
            const int64_t counts[] = {rule->tally.due, rule->tally.queued, rule->tally.suppressed,
                                      rule->tally.skipped, rule->tally.held};
            table_cell(table, "%s", relative_time(rule->succeeded_at, status->now).text);
            table_cell(table, "%s", clock_format_length(rule->took).text);
            table_numbers(table, counts, G_N_ELEMENTS(counts));
        } else {
            table_cell(table, "never");
        }
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_channels(const struct status_report *status)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "CHANNEL STATE QUEUED RETRY DEFERRED LOST/24H LAG");
    for (size_t i = 0; i < status->config->channel_count; i++) {
        const struct backlog *backlog = &status->channels[i].backlog;
        const int64_t counts[] = {backlog->queued, backlog->retrying, backlog->deferred,
                                  backlog->lost};
        bool is_down = status->channels[i].report.down_since != 0;
        table_cell(table, "%s", status->config->channels[i].name);
        table_cell(table, "%s", is_down ? "down" : "up");
        table_tone(table, is_down ? TONE_BAD : TONE_GOOD);
        table_numbers(table, counts, G_N_ELEMENTS(counts));
        table_cell(table, "%s", backlog->lag ? clock_format_length(backlog->lag).text : "-");
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_text(const struct status_report *status)
{
    if (status->problems->len == 0)
        say_in(TONE_GOOD, "Healthy.");
    for (unsigned i = 0; i < status->problems->len; i++)
        say_in(TONE_BAD, "Unhealthy: %s", ((const struct note *)status->problems->pdata[i])->text);
    for (unsigned i = 0; i < status->notes->len; i++)
        say_in(TONE_WARY, "Note: %s", ((const struct note *)status->notes->pdata[i])->text);
    if (status->has_ledger) {
        print_daemons(status);
        print_rules(status);
        print_channels(status);
    }
    if (status->redis_answers && (status->config->route_count > status->config->digest_count ||
                                  status->events.waiting + status->events.dead > 0)) {
        say("%s", "");
        say("Events: %" PRId64 " waiting, %" PRId64 " dead", status->events.waiting,
            status->events.dead);
    }
}

static void print_metrics(const struct ops *ops, const struct status_report *status)
{
    g_autoptr(GString) metrics = g_string_new(NULL);
    status_metrics(ops, status, metrics);
    output_write(TONE_PLAIN, metrics->str);
}

static int show_status(const struct invocation *call)
{
    if (call->options[OPTION_PROMETHEUS] && call->options[OPTION_JSON]) {
        complain("choose --prometheus or --json");
        return EX_USAGE;
    }
    OWNED(status_report) status = status_take(call->ops);
    status_ask_sources(status, call->ops);
    if (call->options[OPTION_PROMETHEUS])
        print_metrics(call->ops, status);
    else if (call->options[OPTION_JSON])
        print_json(status_json(status));
    else
        print_text(status);

    if (!status->postgres_answers || !status->redis_answers)
        return EX_UNAVAILABLE;
    return status->problems->len > 0 ? EX_TEMPFAIL : EX_OK;
}

const struct command status_command = {
    .name = "status",
    .operands = "",
    .summary = "Show daemons, scans, backlog and breakers; fail if unhealthy",
    .options = TAKES(OPTION_PROMETHEUS) | TAKES(OPTION_JSON),
    .needs = NEEDS_STORES,
    .run = show_status,
};

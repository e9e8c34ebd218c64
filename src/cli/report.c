#include "alertd/ops/report.h"
#include "alertd/ops/episodes.h"
#include "command.h"
#include "table.h"

#include <inttypes.h>

static void add_row(struct table *table, const struct total *total)
{
    const int64_t counts[] = {
        total->counts.sent,   total->counts.delivered, total->counts.undelivered,
        total->counts.failed, total->unknown,          total->messages,
        total->segments};
    table_cell(table, "%s", text_or(total->origin, "total"));
    table_cell(table, "%s", text_or(total->channel, "-"));
    table_numbers(table, counts, G_N_ELEMENTS(counts));
    table_cell(table, "%s", text_or(total->cost, "-"));
    table_cell(table, "%" PRId64, total->recovered);
    table_cell(table, "%s",
               total->median_recovery ? clock_format_length(total->median_recovery).text : "-");
    table_end_row(table);
}

static void print_text(const struct cost_report *report)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "RULE CHANNEL SENT DELIVERED UNDELIVERED FAILED UNKNOWN MESSAGES SEGMENTS "
                        "COST RECOVERED MEDIAN");
    for (unsigned i = 0; i < report->totals->len; i++)
        add_row(table, &g_array_index(report->totals, struct total, i));
    if (report->totals->len > 1)
        add_row(table, &report->sum);
    table_print(table);
}

static void print_csv(const struct cost_report *report)
{
    g_autoptr(GString) csv = g_string_new(NULL);
    cost_report_csv(report, csv);
    output_write(TONE_PLAIN, csv->str);
}

static void print_run_outs(const struct run_out_report *report)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "RULE RUN_OUTS IN_TIME LATE UNWARNED MEDIAN_NOTICE WHY_NOT");
    for (unsigned i = 0; i < report->rows->len; i++) {
        const struct run_out_row *row = &g_array_index(report->rows, struct run_out_row, i);
        const int64_t counts[] = {run_out_count(row), row->in_time, row->late, row->unwarned};
        g_autofree char *causes = run_out_causes(row);
        table_cell(table, "%s", row->rule);
        table_numbers(table, counts, G_N_ELEMENTS(counts));
        table_cell(table, "%s",
                   row->in_time + row->late ? clock_format_length(row->median_notice).text : "-");
        table_cell(table, "%s", text_or(causes, "-"));
        table_end_row(table);
    }
    table_print(table);
}

static int show_run_outs(const struct invocation *call)
{
    const char *const *options = call->options;
    g_autoptr(GError) error = NULL;
    OWNED(run_out_report) report = run_out_report_make(
        call->ops, options[OPTION_SINCE], options[OPTION_UNTIL], options[OPTION_NOTICE], &error);
    if (!report)
        return command_fail(error);
    command_warn(report->notes);
    if (options[OPTION_JSON]) {
        print_json(run_out_report_json(report));
    } else if (options[OPTION_CSV]) {
        g_autoptr(GString) csv = g_string_new(NULL);
        run_out_report_csv(report, csv);
        output_write(TONE_PLAIN, csv->str);
    } else {
        print_run_outs(report);
    }
    return EX_OK;
}

static int show_report(const struct invocation *call)
{
    const char *const *options = call->options;
    if (options[OPTION_CSV] && options[OPTION_JSON]) {
        complain("choose --csv or --json");
        return EX_USAGE;
    }
    if (options[OPTION_RUN_OUTS] && options[OPTION_TOTAL]) {
        complain("choose --run-outs or --total");
        return EX_USAGE;
    }
    if (options[OPTION_RUN_OUTS])
        return show_run_outs(call);
    if (options[OPTION_NOTICE]) {
        complain("--notice needs --run-outs");
        return EX_USAGE;
    }
    g_autoptr(GError) error = NULL;
    OWNED(cost_report) report = cost_report_make(call->ops, options[OPTION_SINCE],
                                                 options[OPTION_UNTIL], NULL, NULL, &error);
    if (!report)
        return command_fail(error);
    command_warn(report->notes);
    if (options[OPTION_TOTAL])
        cost_report_fold(report);
    if (options[OPTION_JSON])
        print_json(cost_report_json(report));
    else if (options[OPTION_CSV])
        print_csv(report);
    else
        print_text(report);
    return EX_OK;
}

const struct command report_command = {
    .name = "report",
    .operands = "",
    .summary = "Count what was sent, what it cost and who topped up",
    .options = TAKES(OPTION_SINCE) | TAKES(OPTION_UNTIL) | TAKES(OPTION_TOTAL) |
               TAKES(OPTION_RUN_OUTS) | TAKES(OPTION_NOTICE) | TAKES(OPTION_CSV) |
               TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = show_report,
};

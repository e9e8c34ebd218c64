/* Counts a period's run-outs by how early they were warned. */
#include "alertd/ops/episodes.h"
#include "alertd/ops/names.h"
#include "alertd/ops/report.h"
#include "period.h"

static void row_clear(void *row)
{
    json_decref(((struct run_out_row *)row)->why_not);
}

/* Adds it if it is not there. */
static struct run_out_row *row_of(GArray *rows, const char *rule)
{
    unsigned i = 0;
    while (i < rows->len && !g_str_equal(g_array_index(rows, struct run_out_row, i).rule, rule))
        i++;
    if (i == rows->len)
        g_array_append_vals(rows, &(struct run_out_row){rule, .why_not = json_object()}, 1);
    return &g_array_index(rows, struct run_out_row, i);
}

static void add_total(struct run_out_row *row, const struct run_out_total *total)
{
    if (total->why_not) {
        row->unwarned += total->run_outs;
        put_number(row->why_not, total->why_not, total->run_outs);
    } else {
        row->in_time = total->in_time;
        row->late = total->run_outs - total->in_time;
        row->median_notice = total->median_notice;
    }
}

struct run_out_report *run_out_report_make(const struct ops *ops, const char *since,
                                           const char *until, const char *notice, GError **error)
{
    const struct config *config = ops->config;
    struct period period;
    millis wanted;
    if (!period_read(ops, since, until, &period, error) ||
        !period_read_notice(notice, &wanted, error))
        return NULL;
    struct run_out_report *report = g_new(struct run_out_report, 1);
    *report = (struct run_out_report){.rows = g_array_new(false, false, sizeof(struct run_out_row)),
                                      .notes = notes_new(),
                                      .text = g_string_chunk_new(1024)};
    g_array_set_clear_func(report->rows, row_clear);
    period_note_gap(ops, period, report->notes);
    g_autoptr(GArray) totals = ledger_run_out_totals(
        ops->ledger, period.since, period.until ? period.until : ops_now(ops) + DAY, wanted,
        report->text, error);
    if (!totals) {
        run_out_report_free(report);
        return NULL;
    }
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            row_of(report->rows, config->rules[i].name);
    for (unsigned i = 0; i < totals->len; i++) {
        const struct run_out_total *total = &g_array_index(totals, struct run_out_total, i);
        add_total(row_of(report->rows, names_show_origin(config, total->origin)), total);
    }
    return report;
}

void run_out_report_free(struct run_out_report *report)
{
    g_array_unref(report->rows);
    g_ptr_array_unref(report->notes);
    g_string_chunk_free(report->text);
    g_free(report);
}

GArray *run_outs_list(const struct ops *ops, const char *since, const char *until,
                      const char *notice, struct run_out_filter filter, GStringChunk *text,
                      GError **error)
{
    struct period period;
    if (!period_read(ops, since, until, &period, error) ||
        !period_read_notice(notice, &filter.notice, error))
        return NULL;
    filter.since = period.since;
    filter.until = period.until ? period.until : ops_now(ops) + DAY;
    return ledger_run_outs(ops->ledger, &filter, text, error);
}

int64_t run_out_count(const struct run_out_row *row)
{
    return row->in_time + row->late + row->unwarned;
}

char *run_out_causes(const struct run_out_row *row)
{
    GString *text = g_string_new(NULL);
    for (void *at = json_object_iter(row->why_not); at;
         at = json_object_iter_next(row->why_not, at))
        g_string_append_printf(text, "%s%s %" JSON_INTEGER_FORMAT, text->len ? ", " : "",
                               json_object_iter_key(at),
                               json_integer_value(json_object_iter_value(at)));
    return g_string_free(text, false);
}

/* Takes over `why_not`. */
static json_t *row_json(const struct run_out_row *row, json_t *why_not)
{
    json_t *json = json_object();
    put_text(json, "rule", row->rule);
    put_number(json, "run_outs", run_out_count(row));
    put_number(json, "in_time", row->in_time);
    put_number(json, "late", row->late);
    put_number(json, "unwarned", row->unwarned);
    json_object_set_new(json, "median_notice_s",
                        row->in_time + row->late ? json_integer(row->median_notice / SECOND)
                                                 : json_null());
    json_object_set_new(json, "why_not", why_not);
    return json;
}

json_t *run_out_report_json(const struct run_out_report *report)
{
    json_t *json = json_array();
    for (unsigned i = 0; i < report->rows->len; i++) {
        const struct run_out_row *row = &g_array_index(report->rows, struct run_out_row, i);
        json_array_append_new(json, row_json(row, json_incref(row->why_not)));
    }
    return json;
}

void run_out_report_csv(const struct run_out_report *report, GString *out)
{
    csv_append_line(out, row_json(&(struct run_out_row){0}, json_null()), true);
    for (unsigned i = 0; i < report->rows->len; i++) {
        const struct run_out_row *row = &g_array_index(report->rows, struct run_out_row, i);
        g_autofree char *causes = run_out_causes(row);
        csv_append_line(out, row_json(row, json_string(causes)), false);
    }
}

/* A report as JSON, and as CSV with the same columns. */
#include "alertd/ops/report.h"

static json_t *total_json(const struct total *total)
{
    json_t *json = json_object();
    put_text(json, "rule", total->origin);
    put_text(json, "channel", total->channel);
    put_number(json, "sent", total->counts.sent);
    put_number(json, "delivered", total->counts.delivered);
    put_number(json, "undelivered", total->counts.undelivered);
    put_number(json, "failed", total->counts.failed);
    put_number(json, "segments", total->segments);
    put_text(json, "cost", total->cost);
    put_number(json, "recovered", total->recovered);
    put_known_number(json, "median_recovery_ms", total->median_recovery);
    put_number(json, "unknown", total->unknown);
    put_number(json, "messages", total->messages);
    return json;
}

json_t *cost_report_json(const struct cost_report *report)
{
    json_t *json = json_array();
    for (unsigned i = 0; i < report->totals->len; i++)
        json_array_append_new(json, total_json(&g_array_index(report->totals, struct total, i)));
    return json;
}

static void append_cell(GString *out, const json_t *value)
{
    if (json_is_integer(value))
        g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!json_is_string(value))
        return;
    const char *text = json_string_value(value);
    g_autoptr(GString) cell = g_string_new(text);
    if (strspn(text, "=+-@\t\r\n ") > 0)
        g_string_prepend_c(cell, '\'');
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(out, strpbrk(text, "\",;\t\r\n") ? "\"%s\"" : "%s", cell->str);
}

void csv_append_line(GString *out, json_t *row, bool is_heading)
{
    const char *separator = "";
    for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
        g_string_append(out, separator);
        if (is_heading)
            g_string_append(out, json_object_iter_key(at));
        else
            append_cell(out, json_object_iter_value(at));
        separator = ",";
    }
    g_string_append(out, "\r\n");
    json_decref(row);
}

void cost_report_csv(const struct cost_report *report, GString *out)
{
    csv_append_line(out, total_json(&(struct total){0}), true);
    for (unsigned i = 0; i < report->totals->len; i++)
        csv_append_line(out, total_json(&g_array_index(report->totals, struct total, i)), false);
}

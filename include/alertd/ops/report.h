/* What the alerts of a period cost, and whether they worked. */
#pragma once

#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_totals.h"

struct cost_report {
    wall_time since, until; /* `since` is 0 for all that is kept */
    GArray *totals;         /* of struct total, under today's names */
    struct total sum;       /* of all rows, with each account that topped up counted once */
    GPtrArray *notes;       /* of struct note */
    GStringChunk *text;
};

/* Other work on the caller's thread, while the ledger still counts. The report has no rows yet. */
typedef bool report_sideline(void *context, const struct cost_report *report, GError **error);

/* Has a row for each rule or route and channel of the config, then for those that only the ledger
 * knows. Both times are as typed, or NULL; `meanwhile` may be NULL too. */
struct cost_report *cost_report_make(const struct ops *ops, const char *since, const char *until,
                                     report_sideline *meanwhile, void *context, GError **error);
void cost_report_free(struct cost_report *report);
DEFINE_OWNED(cost_report)

/* Leaves the sum as the only row. */
void cost_report_fold(struct cost_report *report);

json_t *cost_report_json(const struct cost_report *report);
/* Appends RFC 4180 text, in which a spreadsheet takes no cell for a formula. */
void cost_report_csv(const struct cost_report *report, GString *out);
/* One such line: the values of an object, or its keys. Takes it over. */
void csv_append_line(GString *out, json_t *row, bool is_heading);

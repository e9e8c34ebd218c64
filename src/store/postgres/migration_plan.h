/* The SQL that brings a ledger up to date, put together from sql/steps, sql/migrations and
 * sql/functions. Pure, and safe on any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The format that this release reads and writes. */
#define LEDGER_FORMAT 3

/* How far a ledger has come. */
struct progress {
    int format;         /* the last whose tables it has; 0 if there is no ledger */
    bool has_functions; /* those of this release */
};

/* Transactions, as strings for the caller to free. Each does nothing if its work is done, so the
 * plan may be cut short, run again, or run twice at once. */
GPtrArray *migration_plan(const char *schema, struct progress progress);

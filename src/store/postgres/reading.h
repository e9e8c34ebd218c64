/* A read-only look at a rule's query, within its query_timeout. The query is described anew each
 * time, as its tables may change. A reading is for one thread. */
#pragma once

#include "alertd/store/spool.h"
#include "database.h"
#include "statement.h"

/* What all readings of one rule share. Safe on any thread. */
struct reader {
    const struct rule *rule;
    struct database *database; /* with a quota of its own, so that it holds up no other */
    const struct latch *stop;
    bool is_interactive; /* it waits for no lock, and reports no outage */

    /* How many statements the log has reported as stuck, and still run. */
    _Atomic unsigned stuck;
    /* From this machine's instants to the database's time; known only where figures depend on it.
     */
    _Atomic millis clock_offset;
};

struct reading_terms {
    millis timeout;
    millis overdue_after; /* a statement that is silent for so long is reported as an outage */
    bool needs_amounts;
};

struct reading {
    struct reader *reader;
    struct reading_terms terms;
    instant ends_at;
    struct loan loan;
    bool was_locked_out;
    wall_time now;        /* by the database's clock, if the reader has its offset */
    bool blames_database; /* the failure has been reported as its outage */
    struct described_query query;
};

/* Borrows `reader`. Needs reading_end() even if it fails. */
bool reading_begin(struct reading *reading, struct reader *reader, struct reading_terms terms,
                   GError **error);
void reading_end(struct reading *reading);
/* From now on the rows have only an id, a balance and a threshold, and come in no order. */
bool reading_narrow(struct reading *reading, GError **error);

/* These two may be called again after a failure with ERROR_INVALID. */

/* For the caller to free. */
struct spool *reading_select(struct reading *reading, const struct selection *selection,
                             GError **error);
/* The row of statement_median(). */
PGresult *reading_median(struct reading *reading, const struct selection *selection,
                         GError **error);

/* A row for each line of the statement's plan. */
PGresult *reading_explain(struct reading *reading, const char *sql, const struct params *params,
                          GError **error);
struct deadline reading_deadline(const struct reading *reading);

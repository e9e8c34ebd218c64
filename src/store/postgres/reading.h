/* One read-only transaction over a rule's query, within its query_timeout. The query is described
 * anew each time, as its tables may change. One thread at a time. */
#pragma once

#include "alertd/store/spool.h"
#include "database.h"
#include "statement.h"

struct reading {
    const struct rule *rule;
    struct database *database;
    struct deadline deadline;
    PGconn *link;
    PGresult *description;
    struct columns *columns;
};

/* Borrows its arguments. Needs reading_end() even if it fails. */
bool reading_begin(struct reading *reading, struct database *database, const struct rule *rule,
                   const struct latch *stop, GError **error);
void reading_end(struct reading *reading);

/* The rows of statement_select(), for the caller to free. */
struct spool *reading_select(struct reading *reading, enum selection selection, int searched,
                             const struct params *params, GError **error);
/* Whether an index can serve SELECT_BY_ID. */
bool reading_is_indexed(struct reading *reading, bool *is_indexed, GError **error);

/* The SQL that alertd wraps around a rule's query. Pure. Results are the caller's to free. */
#pragma once

#include "alertd/config/config.h"
#include "alertd/core/account.h"
#include "query.h"

/* Returns the query's columns and no rows. */
char *statement_describe(const char *query);

/* Reads the answer to statement_describe(). Fails if the columns cannot serve a rule. One that
 * only finds accounts needs no balance or threshold. */
struct columns *statement_columns(const PGresult *description, const struct rule *rule,
                                  bool needs_amounts, GError **error);
bool statement_is_money(const PGresult *description, int column);
/* The name of an SQL type that holds any id of these columns. */
const char *statement_id_type(const struct columns *columns);

struct described_query {
    char *text; /* trimmed */
    const struct rule *rule;
    bool is_unordered;   /* its rows need no sorting */
    bool has_unique_ids; /* as far as is known */
    PGresult *description;
    struct columns *columns;
};

/* A query for its id and figures alone. */
char *statement_narrow(const struct described_query *query);

/* A join of the query to itself by id, which the planner drops if it can prove the ids unique. */
char *statement_self_join(const struct described_query *query);

/* Which rows to read: those that meet all that is set. Borrows its text. */
struct selection {
    const char *const *ids; /* clean ones */
    size_t id_count;
    const char *after, *before; /* ids, which are themselves left out */
    bool only_due;
    const char *column;   /* instead of that: one of the query's, which must not be NULL */
    const char *pattern;  /* a regular expression for that column */
    const char *customer; /* instead of that: as typed, where the column is the customer's */
};

/* Both add their parameters to `params`. */

/* Each row is the query's columns, then whether it is due, then last_alerted_at and the
 * period in milliseconds. They are sorted by id, unless the query is unordered. */
#define STATEMENT_EXTRAS 3
char *statement_select(const struct described_query *query, const struct selection *selection,
                       struct params *params);
/* One row: the middle id between `after` and `before`, and how many there are. It asks for no other
 * column, so PostgreSQL can often answer although some column cannot be computed. */
char *statement_median(const struct described_query *query, const struct selection *selection,
                       struct params *params);

/* The query without what would break a subquery: semicolons and comments at its end. */
char *statement_trim(const char *query);

/* The SQL that alertd wraps around a rule's query. Pure. Results are the caller's to free. */
#pragma once

#include "alertd/config/config.h"
#include "alertd/core/account.h"
#include "query.h"

/* Returns the query's columns and no rows. */
char *statement_describe(const struct rule *rule);

/* Reads the answer to statement_describe(). Fails if the columns cannot serve a rule. */
struct columns *statement_columns(const PGresult *description, GError **error);

enum selection {
    SELECT_DUE,
    SELECT_BY_ID,   /* $1 is an array of clean ids */
    SELECT_BY_TEXT, /* $1 is a regular expression for the column `searched` */
};

/* Each row is the query's columns, then whether it is due, then last_alerted_at in milliseconds.
 * Rows that share an id come together. */
char *statement_select(const struct rule *rule, const PGresult *description,
                       const struct columns *columns, enum selection selection, int searched);

/* The query without what would break a subquery: semicolons and comments at its end. */
char *statement_trim(const char *query);

/* The tables of a database that alertd does not know yet. It only reads. For one thread. */
#pragma once

#include "alertd/base/owned.h"

#include <glib.h>
#include <stdbool.h>

/* One bit each, so that a set of them is a mask. */
enum holding {
    HOLDS_INTEGER = 1 << 0,
    HOLDS_DECIMAL = 1 << 1,
    HOLDS_TEXT = 1 << 2, /* or an enum */
    HOLDS_UUID = 1 << 3,
    HOLDS_FLAG = 1 << 4,
    HOLDS_TIME = 1 << 5,
    HOLDS_OTHER = 1 << 6,
};

/* Below, `name` is as it was created, and `sql` as a statement must write it. */

struct attribute {
    const char *name, *sql;
    enum holding holds;
    bool is_primary, is_unique;        /* by itself */
    const struct attribute *refers_to; /* by a foreign key of one column, or NULL */
    const struct relation *relation;
};

/* A table or a view. */
struct relation {
    const char *name, *sql; /* the latter has the schema, unless that is public */
    const char *schema_sql;
    bool has_row_security;
    GPtrArray *attributes;
};

struct catalogue {
    const char *url; /* borrowed */
    const char *database_sql;
    GPtrArray *relations; /* by schema and name, public first; without the ledger's */
    GStringChunk *text;
};

/* Fails with ERROR_INVALID on a URL that libpq cannot read. */
struct catalogue *catalogue_read(const char *url, GError **error);
void catalogue_free(struct catalogue *catalogue);
DEFINE_OWNED(catalogue)

/* Both give NULL if there is none, also for a NULL `relation`. */
const struct relation *catalogue_relation(const struct catalogue *catalogue, const char *schema_sql,
                                          const char *name);
const struct attribute *relation_attribute(const struct relation *relation, const char *name);

/* The first value that a SELECT gives, for the caller to free; NULL if it gives none or fails. */
char *catalogue_ask(const struct catalogue *catalogue, const char *select);

/* One row of a rule's query. Rows and columns never change once made, so threads may share them.
 * All text is valid UTF-8. */
#pragma once

#include "alertd/base/owned.h"
#include "alertd/core/pace.h"
#include "alertd/core/policy.h"

#include <glib.h>

#define ACCOUNT_VALUE_MAX ((size_t)64 * 1024)
#define ACCOUNT_ID_MAX 512

enum column_kind {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_DECIMAL, /* numeric, a float or money */
    COLUMN_UUID,
    COLUMN_BOOLEAN,
    COLUMN_JSON, /* json or jsonb */
    COLUMN_OTHER,
};

struct column {
    char *name;
    enum column_kind kind;
};

struct columns {
    _Atomic unsigned references;
    enum rule_kind kind;
    int id, balance, threshold, period; /* indexes; -1 for one that the rule does without */
    int customer;                       /* the index of customer_column, or -1 */
    unsigned id_table;                  /* the oid of the ids' table; 0 if they are computed */
    char *notice;                       /* for an expiry, the seconds of its first level */
    char *zone;                         /* the database's, for times that name none; or NULL */
    int count;
    struct column at[];
};

/* With `count` zeroed columns, whose names it will own. */
struct columns *columns_new(int count);
struct columns *columns_share(struct columns *columns);
void columns_free(struct columns *columns);
DEFINE_OWNED(columns)
/* Ignores case; -1 if there is none. */
int columns_find(const struct columns *columns, const char *name);
/* The same names and kinds, in the same order. */
bool columns_are_alike(const struct columns *left, const struct columns *right);
/* An id as the query would return it ("007" is "7" in an integer column), for the caller to
 * free; NULL if no row can have it. */
char *columns_clean_id(const struct columns *columns, const char *typed);
/* The same for a customer. */
char *columns_clean_customer(const struct columns *columns, const char *typed);

enum flaw {
    FLAW_NONE,
    FLAW_NO_ID,
    FLAW_REPEATED_ID,
    FLAW_LONG_ID,
    FLAW_LONG_VALUE,
    FLAW_ENCODING,
    FLAW_BREAKS_QUERY, /* only the id is known */
};

/* One flat block, so that it can be copied and spooled as bytes. */
struct account {
    struct columns *columns;
    wall_time last_alerted_at; /* 0 for never */
    wall_time period;          /* the time in that column; 0 for none */
    char seconds_left[16];     /* until then, when the row was read */
    struct outlook outlook;    /* PACE_UNKNOWN without warn_before */
    uint32_t size;             /* of the block: a multiple of its alignment */
    uint32_t reason;           /* for FLAW_BREAKS_QUERY, the offset of its phrase */
    enum flaw flaw;
    bool is_due;
    bool may_have_twin; /* only some rows were read, so another may have the same id */
    uint32_t offsets[]; /* of each value in the block; 0 for NULL */
};

/* Appends a block that borrows `columns`, with one of `values` for each. The result is valid
 * until `block` next grows. `is_due` is PostgreSQL's comparison; NaN overrules it. */
struct account *account_append(GByteArray *block, struct columns *columns,
                               const char *const *values, bool is_due);
/* The same for a row that cannot be read. `failure` is what PostgreSQL said of it. */
struct account *account_append_broken(GByteArray *block, struct columns *columns, const char *id,
                                      const char *failure);
/* For one that has just been appended, and was read at `now`. */
void account_set_period(struct account *account, wall_time period, wall_time now);
/* Fills `accounts` with those that lie one after another in `block`. */
void accounts_in_block(const GByteArray *block, GPtrArray *accounts);

/* Has its own share of the columns. */
struct account *account_copy(const struct account *account);
/* For copies only. */
void account_free(struct account *account);
DEFINE_OWNED(account)
/* For a copy that nobody shares yet. It is due if it is short, unless its threshold is NULL. */
void account_set_outlook(struct account *account, struct outlook outlook);

/* NULL for SQL's NULL, and for an index of -1. */
const char *account_value(const struct account *account, int index);
/* By column name; NULL also if there is none. */
const char *account_get(const struct account *account, const char *name);
/* Never NULL. */
const char *account_id(const struct account *account);
/* Its owner, by the rule's customer_column; without one, its id. Empty if nobody owns it. */
const char *account_customer(const struct account *account);
/* By its kind. Both are numbers, perhaps infinite, if the account is due or healthy. */
struct figures account_figures(const struct account *account);
/* Has both amounts and is not due, nor has it merely slowed down since it ran short. */
bool account_is_healthy(const struct account *account);
/* A phrase; NULL for a sound row. */
const char *account_flaw(const struct account *account);

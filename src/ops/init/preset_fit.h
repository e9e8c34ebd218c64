/* Fits a preset's SQL to the tables that a database has. It knows no SQL but `FROM TABLE ALIAS`,
 * `JOIN TABLE ALIAS` and `ALIAS.COLUMN`, so presets name every table and column in these ways. */
#pragma once

#include "draft.h"

/* The rule's text, for the caller to free, with each of `stand_ins` (`TABLE = SQL` or
 * `TABLE.COLUMN = SQL`) put in for what is missing. NULL if something has no stand-in. Either is
 * noted, also in `comments`. Marks the columns that the text reads. */
char *preset_fit(struct draft *draft, const char *schema, const char *rule, const char *text,
                 char **stand_ins, GString *comments);

/* The same for a statement of init's own, which has no stand-ins and marks nothing. */
char *preset_qualify(const struct catalogue *catalogue, const char *schema, const char *select);

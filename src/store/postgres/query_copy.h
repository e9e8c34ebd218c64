/* The rows of `COPY ... TO STDOUT`, which cost a fraction of what single-row mode does.
 * One thread at a time. */
#pragma once

#include "query.h"

/* `values` has NULL for SQL's NULL, and is valid during the call. Returns false, with an error, to
 * give up the rest; the connection is then of no more use. */
typedef bool values_handler(void *context, const char *const *values, GError **error);
/* Waits for more input on the connection, or returns false to give up the rest. */
typedef bool wait_handler(void *context, GError **error);

/* After query_send() of such a statement with `count` columns. Reads to the end. */
bool query_collect_copy(PGconn *link, int count, values_handler *on_row, wait_handler *on_wait,
                        void *context, struct deadline deadline, GError **error);

/* Splits a line of COPY's text format in place. Fields past `count` are dropped, and missing ones
 * are NULL. */
void query_split_copy(char *line, const char **values, int count);

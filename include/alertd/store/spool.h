/* A query's rows, taken off PostgreSQL's hands at once and read at leisure, a page at a time.
 * Past 4 MiB they go to a temporary file, so memory stays flat. One thread at a time. */
#pragma once

#include "alertd/base/error.h"
#include "alertd/core/account.h"

struct spool;

/* Takes its own share of `columns`. */
struct spool *spool_new(struct columns *columns);
void spool_free(struct spool *spool);
DEFINE_OWNED(spool)

/* Borrowed. */
struct columns *spool_columns(const struct spool *spool);
size_t spool_count(const struct spool *spool);

/* Rows come in order of id. Those that share one become a single flawed row. */
bool spool_add(struct spool *spool, const char *const *values, bool is_due,
               wall_time last_alerted_at, GError **error);

/* The next page of `const struct account *`, valid until the next call; empty at the end, after
 * which reading starts over. NULL on failure. */
const GPtrArray *spool_read(struct spool *spool, GError **error);

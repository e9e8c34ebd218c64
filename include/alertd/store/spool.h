/* A query's rows, fetched at once so that the transaction can end, and read a page at a time.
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

/* Copies a row whose columns are like the spool's. Rows that share an id must come together, and
 * become a single flawed row. */
bool spool_add(struct spool *spool, const struct account *account, GError **error);
/* Adds the rows of `other`, which it reads to the end. */
bool spool_add_all(struct spool *spool, struct spool *other, GError **error);

/* Why some accounts could not be read, as a phrase; NULL if none is missing. Borrowed. */
const char *spool_gap(const struct spool *spool);
/* Takes over `reason`. */
void spool_set_gap(struct spool *spool, char *reason);

/* The next page of `const struct account *`, valid until the next call; empty at the end, after
 * which reading starts over. NULL on failure. */
const GPtrArray *spool_read(struct spool *spool, GError **error);

typedef bool page_visitor(void *context, const GPtrArray *page, GError **error);

/* Reads to the end, or to the first failure. Each context after the first gets a thread that takes
 * pages in turn with the caller's, so that one can compute while another waits for a server. */
bool spool_visit(struct spool *spool, page_visitor *visitor, void *const *contexts, size_t count,
                 GError **error);

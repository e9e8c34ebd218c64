/* The operator's accounts, through each rule's query. Everything runs read-only and within the
 * rule's query_timeout. Safe on any thread; borrows the config and `stop`. Connects on demand,
 * and tells the log of outages. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"
#include "alertd/store/roster.h"
#include "alertd/store/spool.h"

struct source;

/* Reaches no service. Fails on a URL that libpq cannot read. */
struct source *source_new(const struct config *config, const struct latch *stop, GError **error);
void source_free(struct source *source);

/* Each of these fails with ERROR_INVALID if the query or its columns are wrong. */

struct columns *source_describe(struct source *source, const struct rule *rule, GError **error);
/* The accounts that are due. */
struct spool *source_scan(struct source *source, const struct rule *rule, GError **error);
/* The accounts with these ids, due or not. An id that cannot exist finds nothing. */
struct spool *source_find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          GError **error);
/* The same, by id. */
struct roster *source_roster(struct source *source, const struct rule *rule, const GPtrArray *ids,
                             GError **error);
/* Every account whose `column` may hold this clean address, and a few more: the caller cleans
 * and compares. Reads the whole table. */
struct spool *source_search(struct source *source, const struct rule *rule, const char *column,
                            const char *address, GError **error);
/* Whether an index can serve source_find(). */
bool source_is_indexed(struct source *source, const struct rule *rule, bool *is_indexed,
                       GError **error);

/* Whether source_find() failed a moment ago, and is not worth another call yet. */
bool source_is_failing(struct source *source, const struct rule *rule);

/* The operator's accounts, through each rule's query. Everything runs read-only and within the
 * rule's query_timeout. Safe on any thread; borrows the config and `stop`. Connects on demand,
 * twice at most for each rule, so a rule whose query is stuck holds up no other. Tells the log of
 * outages, a locked table and a hanging query among them. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"
#include "alertd/store/prefix.h"
#include "alertd/store/roster.h"
#include "alertd/store/spool.h"

struct source;

/* Reaches no service. Fails on a URL that libpq cannot read. */
struct source *source_new(const struct config *config, struct prefix *prefix,
                          const struct latch *stop, GError **error);
void source_free(struct source *source);
/* For a caller that has a person waiting: a locked table fails a call, and so does a look-up by id
 * that takes longer than this. No outage is reported. Before any other thread uses the source. */
void source_set_patience(struct source *source, millis patience);

/* Each of these fails with ERROR_INVALID if the query or its columns are wrong. A row on which the
 * query fails comes as an account with FLAW_BREAKS_QUERY. Those that read the whole table may give
 * up the search for such rows, and then return what they have with a spool_gap().
 *
 * Under warn_before, accounts come with their outlook and may be due by it; while Redis is down the
 * threshold alone decides. Only the calls that learn write anything. */

struct columns *source_describe(struct source *source, const struct rule *rule, GError **error);
/* The same for a query that may lack a balance or a threshold. NULL on any other fault. */
struct columns *source_describe_without_figures(struct source *source, const struct rule *rule);
/* The accounts that are due. */
struct spool *source_scan(struct source *source, const struct rule *rule, GError **error);
/* The same, and stores what the balances of all accounts say of their paces. */
struct spool *source_scan_and_learn(struct source *source, const struct rule *rule, GError **error);
/* Every account, due or not, without its outlook. */
struct spool *source_all(struct source *source, const struct rule *rule, GError **error);
/* Those whose `column` is not NULL; none if there is no such column. */
struct spool *source_having(struct source *source, const struct rule *rule, const char *column,
                            GError **error);
/* A customer's, due or not, for a rule with customer_column. */
struct spool *source_owned(struct source *source, const struct rule *rule, const char *customer,
                           GError **error);
/* The accounts with these ids, due or not. An id that cannot exist finds nothing. */
struct spool *source_find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          GError **error);
struct spool *source_find_and_learn(struct source *source, const struct rule *rule,
                                    const GPtrArray *ids, GError **error);
/* As source_find(), by id. */
struct roster *source_roster(struct source *source, const struct rule *rule, const GPtrArray *ids,
                             GError **error);
/* Every account whose `column` may hold this address or end in these digits, and a few more: the
 * caller cleans and compares. Reads the whole table. */
struct spool *source_search(struct source *source, const struct rule *rule, const char *column,
                            const char *address, GError **error);
/* Whether an index can serve source_find(). */
bool source_is_indexed(struct source *source, const struct rule *rule, bool *is_indexed,
                       GError **error);

/* Deletes the account's pace from Redis, if the rule keeps any. */
bool source_forget_pace(struct source *source, const struct rule *rule, const char *id,
                        GError **error);

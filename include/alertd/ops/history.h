/* Lists deliveries, newest first and a page at a time, so that memory stays flat. */
#pragma once

#include "alertd/ops/json.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_reports.h"

/* As typed; NULL filters nothing. */
struct history_query {
    const char *id; /* an account's, a delivery's, or an address */
    const char *status, *rule, *channel, *event, *since, *until;
    const char *limit;     /* a number or "all"; 100 if NULL */
    const char *after;     /* from history_more() of the page before */
    bool by_end;           /* the period is that in which they ended, as a report counts them */
    bool refreshes;        /* asks the providers about each one listed */
    bool takes_no_address; /* `id` is only an id, which spares a search */
};

struct history;

/* Borrows `ops`. */
struct history *history_open(const struct ops *ops, const struct history_query *query,
                             GError **error);
void history_free(struct history *history);
DEFINE_OWNED(history)

/* Up to 1,000 of `struct delivery_report`, valid until the next call; empty at the end. */
const GArray *history_next(struct history *history, GError **error);
/* At the end: the `after` that goes on past the limit, or NULL if nothing is left. */
const char *history_more(const struct history *history);

/* The query as it was understood. history_next() moves it on. */
const struct history_filter *history_filter(const struct history *history);
/* Of `struct note`: what the reader should know of the period. */
const GPtrArray *history_notes(const struct history *history);

/* With `refreshes`: phrases for what went wrong during the last history_next(), and whether any
 * provider has failed to answer. */
const GPtrArray *history_warnings(const struct history *history);
bool history_missed_an_answer(const struct history *history);

/* The statuses that a query may name. Ends in NULL. */
extern const char *const history_statuses[];

json_t *delivery_json(const struct config *config, const struct delivery_report *delivery);
/* The last reply, who was not reached, the next try and the provider's later word. The caller frees
 * it. */
char *delivery_story(const struct config *config, const struct delivery_report *delivery);

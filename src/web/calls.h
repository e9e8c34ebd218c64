/* The calls into `ops` that the API and the console share. Their arguments are the request's
 * fields, which have the same names in both. They run in a lane, and refuse the request if they
 * fail. One that would read whole tables moves the step to the slow lane instead, and returns NULL
 * too. */
#pragma once

#include "alertd/ops/history.h"
#include "alertd/ops/preview.h"
#include "alertd/ops/report.h"
#include "exchange.h"

/* Refuses the request with the status that suits `error`. Returns false. */
bool calls_fail(struct exchange *exchange, const GError *error);

/* Whether the field is there, and says neither no nor false. */
bool calls_flag(const struct exchange *exchange, const char *name);

/* By the fields `rule` and perhaps `account`. */
struct preview *calls_make_preview(struct exchange *exchange);
/* By `since` and `until`. */
struct cost_report *calls_make_report(struct exchange *exchange, report_sideline *meanwhile,
                                      void *context);
/* The ids of the accounts that the field `account` means. */
GPtrArray *calls_find_accounts(struct exchange *exchange, enum ledger_need need);

/* One page, filtered by the fields. `usual_limit` holds unless there is a field `limit`. */
#define FILTER_FIELDS "account status rule channel event since until ended"
#define HISTORY_FIELDS FILTER_FIELDS " limit after"
struct history *calls_open_history(struct exchange *exchange, const char *usual_limit);
/* The whole page, of `struct delivery_report`. It belongs to `history`, which may be NULL. */
const GArray *calls_read_history(struct exchange *exchange, struct history *history);
/* By the field `id`. It belongs to `*history`, which the caller frees. */
const struct delivery_report *calls_find_delivery(struct exchange *exchange,
                                                  struct history **history);
/* The request's query, with another `after`. The caller frees it. */
char *calls_next_query(const struct exchange *exchange, const char *after);

/* Each returns its command's JSON. */
typedef json_t *action_call(struct exchange *exchange, GError **error);
action_call call_mute, call_unmute, call_reset, call_retry, call_cancel, call_retry_all,
    call_cancel_all, call_release, call_clear;

struct action {
    const char *name;
    action_call *call;
    const char
        *once; /* the client's key: the same request with it is not acted on again; or NULL */
    /* Adds to a new result from the action's `struct note`s; may be NULL. */
    void (*dress)(struct exchange *exchange, json_t *result, const GPtrArray *notes);
};

/* Makes the call and logs it. The caller releases the result. */
json_t *calls_act(struct exchange *exchange, struct action action);

#include "alertd/store/ledger_admin.h"

#include "ledger_call.h"
#include "ledger_filter.h"
#include "row.h"

static PGresult *act(struct ledger *ledger, const char *function, const char *target,
                     const char *who, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, target);
    params_text(params, who);
    return ledger_call(ledger, function, params, error);
}

static struct intervention read_intervention(struct row row)
{
    return (struct intervention){
        .origin = row_text(row, "origin"),
        .channel = row_text(row, "channel"),
        .account = row_text(row, "account"),
        .status = row_text(row, "status"),
        .is_claimed = row_flag(row, "is_claimed"),
        .is_changed = row_flag(row, "is_changed"),
        .is_in_doubt = row_flag(row, "is_in_doubt"),
    };
}

bool ledger_retry(struct ledger *ledger, const char *delivery, const char *who,
                  struct intervention *found, GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = act(ledger, "retry", delivery, who, error);
    *found = read_intervention((struct row){rows, 0, text});
    return rows != NULL;
}

bool ledger_cancel(struct ledger *ledger, const char *delivery, const char *who,
                   struct intervention *found, GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = act(ledger, "cancel", delivery, who, error);
    *found = read_intervention((struct row){rows, 0, text});
    return rows != NULL;
}

bool ledger_reset(struct ledger *ledger, const char *account, const char *origin,
                  const char *channel, const char *who, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    params_text(params, origin);
    params_text(params, channel);
    params_text(params, who);
    return ledger_do(ledger, "reset_account", params, error);
}

bool ledger_want_scans(struct ledger *ledger, const GPtrArray *rules, GError **error)
{
    OWNED(params) params = params_new();
    params_texts(params, rules);
    return ledger_do(ledger, "want_scans", params, error);
}

static bool change(struct ledger *ledger, const char *function, const struct params *params,
                   bool *is_changed, GError **error)
{
    g_autoptr(PGresult) rows = ledger_call(ledger, function, params, error);
    *is_changed = rows && cell_flag(rows, 0, 0);
    return rows != NULL;
}

bool ledger_release(struct ledger *ledger, struct release release, bool *is_changed, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, release.rule->ledger_name);
    params_text(params, release.who);
    params_number(params, release.held_since);
    params_number(params, release.most);
    return change(ledger, "release_brake", params, is_changed, error);
}

bool ledger_clear_channel(struct ledger *ledger, const struct channel *channel, const char *who,
                          const char *event, bool *is_changed, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_text(params, who);
    params_bytes(params, event);
    return change(ledger, "clear_channel", params, is_changed, error);
}

bool ledger_order_bulk(struct ledger *ledger, const struct history_filter *filter,
                       struct bulk_order *order, GStringChunk *text, GError **error)
{
    OWNED(params) params = params_of_filter(filter);
    params_text(params, order->command);
    params_number(params, order->at_most);
    params_text(params, order->who);
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "order_bulk", params, error);
    struct row row = {rows, 0, text};
    order->matched = row_number(row, "matched");
    order->in_doubt = row_number(row, "in_doubt");
    order->channels = row_text(row, "channels");
    return rows != NULL;
}

bool ledger_work_bulk(struct ledger *ledger, struct bulk_progress *progress, GError **error)
{
    OWNED(params) params = params_new();
    g_autoptr(PGresult) rows = ledger_call(ledger, "work_bulk", params, error);
    struct row row = {.rows = rows};
    *progress = (struct bulk_progress){row_number(row, "done"), row_flag(row, "has_more")};
    return rows != NULL;
}

bool ledger_begin_request(struct ledger *ledger, const char *key, struct first_request *first,
                          GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, key);
    g_autoptr(PGresult) rows = ledger_call(ledger, "begin_request", params, error);
    struct row row = {rows, 0, text};
    *first = (struct first_request){row_number(row, "at"), row_text(row, "answer")};
    return rows != NULL;
}

bool ledger_end_request(struct ledger *ledger, const char *key, const char *answer, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, key);
    params_bytes(params, answer);
    return ledger_do(ledger, "end_request", params, error);
}

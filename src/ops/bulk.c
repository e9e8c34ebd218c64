/* Retrying and cancelling all that a filter matches. */
#include "alertd/ops/actions.h"
#include "alertd/store/ledger_admin.h"
#include "forecast.h"
#include "result.h"

#include <inttypes.h>

/* After this long, a daemon's janitor takes over. */
#define FOREGROUND SECOND

bool action_count(const struct ops *ops, const char *command, const struct history_filter *filter,
                  int64_t *count, GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct bulk_order order = {command, .who = ops->who};
    bool is_counted = ledger_order_bulk(ops->ledger, filter, &order, text, error);
    *count = order.matched;
    return is_counted;
}

static bool work(const struct ops *ops, GPtrArray *notes, GError **error)
{
    instant handover = ops->has_daemon ? clock_now() + FOREGROUND : FOREVER;
    struct bulk_progress progress;
    int64_t done = 0;
    do {
        if (!ledger_work_bulk(ops->ledger, &progress, error))
            return false;
        done += progress.done;
        ops_progress(ops, "%" PRId64 " done", done);
    } while (progress.has_more && progress.done > 0 && clock_now() < handover);
    if (progress.has_more)
        NOTE(notes, NOTE_IN_BACKGROUND);
    return true;
}

static bool carry_out(const struct ops *ops, const struct bulk_order *order, GPtrArray *notes,
                      GError **error)
{
    bool is_retry = g_str_equal(order->command, "retry");
    NOTE(notes, is_retry ? NOTE_ALL_RETRIED : NOTE_ALL_CANCELLED, .count = order->matched);
    g_auto(GStrv) channels = g_strsplit(order->channels, ",", -1);
    for (char **channel = channels; is_retry && *channel; channel++)
        forecast_channel(ops, *channel, notes);
    return work(ops, notes, error);
}

json_t *action_bulk(const struct ops *ops, const char *command, const struct history_query *query,
                    const char *at_most, GError **error)
{
    struct bulk_order order = {command, .who = ops->who};
    OWNED(history) history =
        action_read_most(at_most, &order.at_most, error) ? history_open(ops, query, error) : NULL;
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    if (!history || !ledger_order_bulk(ops->ledger, history_filter(history), &order, text, error))
        return NULL;
    if (at_most && order.matched > order.at_most) {
        ops_fail(error, FAILURE_REFUSED,
                 "nothing is changed: %" PRId64
                 " deliveries match now, which is more than %" PRId64,
                 order.matched, order.at_most);
        return NULL;
    }

    bool is_changed = at_most && order.matched > 0;
    g_autoptr(GPtrArray) notes = notes_new();
    if (!is_changed)
        NOTE(notes, order.matched ? NOTE_MATCHED : NOTE_NONE_MATCHED, .count = order.matched);
    else if (!carry_out(ops, &order, notes, error))
        return NULL;
    if (order.in_doubt > 0)
        NOTE(notes, NOTE_SOME_IN_DOUBT, .count = order.in_doubt);
    json_t *result = action_conclude(ops, is_changed, notes);
    put_number(result, "matched", order.matched);
    return result;
}

#include "alertd/ops/actions.h"

#include "alertd/message/payload.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "alertd/ops/preview.h"
#include "alertd/store/ledger_admin.h"
#include "forecast.h"
#include "lookup.h"
#include "period.h"
#include "result.h"

#include <inttypes.h>

static bool is_at_hand(const char *delivery, const struct intervention *found, GError **error)
{
    if (!found->status)
        return ops_fail(error, FAILURE_NOT_FOUND,
                        "there is no delivery %s; alertd history lists them", delivery);
    return !found->is_claimed ||
           ops_fail(error, FAILURE_BUSY, "a daemon is working on %s; try again in a moment",
                    delivery);
}

static json_t *delivery_result(const struct ops *ops, const char *delivery, enum note_kind kind,
                               const struct intervention *retried)
{
    g_autoptr(GPtrArray) notes = notes_new();
    NOTE(notes, kind, .name = delivery);
    if (retried)
        forecast_delivery(ops, retried->account,
                          (struct selection){retried->origin, retried->channel}, notes);
    json_t *result = action_conclude(ops, true, notes);
    put_text(result, "delivery", delivery);
    return result;
}

json_t *action_retry(const struct ops *ops, const char *delivery, GError **error)
{
    g_autofree char *id = g_strstrip(g_ascii_strdown(delivery, -1));
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct intervention found = {0};
    if (!ledger_retry(ops->ledger, id, ops->who, &found, text, error) ||
        !is_at_hand(delivery, &found, error))
        return NULL;
    if (found.is_changed)
        return delivery_result(ops, id, found.is_in_doubt ? NOTE_RETRIED_IN_DOUBT : NOTE_RETRIED,
                               &found);
    if (g_str_equal(found.status, "sent") || g_str_equal(found.status, "imported"))
        ops_fail(error, FAILURE_REFUSED,
                 "%s was sent; alertd reset lets an account be alerted again", id);
    else
        ops_fail(error, FAILURE_REFUSED,
                 "%s stays %s: a later delivery to the account %s has taken its place", id,
                 found.status, found.account);
    return NULL;
}

json_t *action_cancel(const struct ops *ops, const char *delivery, GError **error)
{
    g_autofree char *id = g_strstrip(g_ascii_strdown(delivery, -1));
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct intervention found = {0};
    if (!ledger_cancel(ops->ledger, id, ops->who, &found, text, error) ||
        !is_at_hand(delivery, &found, error))
        return NULL;
    if (!found.is_changed) {
        ops_fail(error, FAILURE_REFUSED, "%s has ended already, as %s", id, found.status);
        return NULL;
    }
    if (g_str_equal(found.status, "sent"))
        return delivery_result(ops, id, NOTE_CANCELLED_REST, NULL);
    if (found.is_in_doubt)
        return delivery_result(ops, id, NOTE_CANCELLED_IN_DOUBT, NULL);
    struct cooldown_key key = {.rule = found.origin,
                               .channel = found.channel,
                               .account = text_or(found.account, ""),
                               .delivery = id};
    gate_release(ops->gate, (struct cooldown_key *[]){&key}, 1);
    return delivery_result(ops, id, NOTE_CANCELLED, NULL);
}

static bool forget_keys(const struct ops *ops, const char *account, struct selection selection)
{
    const struct config *config = ops->config;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        for (size_t i = 0; i < rule->channel_count; i++) {
            struct cooldown_key key = {.rule = rule->ledger_name,
                                       .channel = rule->channels[i].channel->ledger_name,
                                       .account = account};
            if ((selection.origin ? g_str_equal(key.rule, selection.origin)
                                  : !rule->customer_column) &&
                g_str_equal(key.channel, text_or(selection.channel, key.channel)))
                g_ptr_array_add(keys, g_memdup2(&key, sizeof key));
        }
    return keys->len == 0 ||
           gate_forget(ops->gate, (struct cooldown_key **)keys->pdata, keys->len, NULL);
}

json_t *action_reset(const struct ops *ops, const char *account, const char *rule,
                     const char *channel, GError **error)
{
    struct selection selection = {rule, channel};
    if (!names_select(ops->config, &selection, error))
        return NULL;
    g_autofree char *id = lookup_in_rule(
        ops, rule ? config_rule_in_ledger(ops->config, selection.origin) : NULL, account, error);
    /* The ledger goes first, or a scan could restore the keys from it. */
    if (!id || !ledger_reset(ops->ledger, id, selection.origin, selection.channel, ops->who, error))
        return NULL;
    g_autoptr(GPtrArray) notes = notes_new();
    NOTE(notes, NOTE_RESET, .name = id);
    /* The ledger knows that alertd's own keys are void. */
    if (!forget_keys(ops, id, selection))
        NOTE(notes, NOTE_KEYS_KEPT);
    g_autoptr(GPtrArray) owing = g_ptr_array_new_with_free_func(g_free);
    forecast_alerts(ops, id, selection, notes, owing);
    if (owing->len > 0 && !ledger_want_scans(ops->ledger, owing, error))
        return NULL;
    json_t *result = action_conclude(ops, true, notes);
    put_text(result, "account", id);
    return result;
}

/* Whether the hold is the one that the operator saw, and no larger. Counts it afresh for that. */
static bool is_as_shown(const struct ops *ops, struct release release, const char *held_since,
                        int64_t *held, GError **error)
{
    struct period shown;
    if (!period_read(ops, held_since, NULL, &shown, NULL))
        return ops_fail(error, FAILURE_USAGE, "held_since takes the time that status gives");
    OWNED(preview) preview = release.most ? preview_make(ops, release.rule, error) : NULL;
    if (release.most && !preview)
        return false;
    if (preview)
        *held = preview_messages(preview);
    if (held_since && shown.since / SECOND != release.held_since / SECOND)
        return ops_fail(error, FAILURE_REFUSED,
                        "nothing is released: that hold is over, and a new one holds %" PRId64,
                        *held);
    return !release.most || *held <= release.most ||
           ops_fail(error, FAILURE_REFUSED,
                    "nothing is released: the brake now holds %" PRId64
                    ", which is more than %" PRId64,
                    *held, release.most);
}

json_t *action_release(const struct ops *ops, struct release_order order, GError **error)
{
    struct release release = {names_rule(ops->config, order.rule, error), .who = ops->who};
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct rule_report report;
    if (!release.rule || !action_read_most(order.at_most, &release.most, error) ||
        !ledger_rule_report(ops->ledger, release.rule, &report, text, error))
        return NULL;
    release.held_since = report.held_since;
    int64_t held = report.held_since ? report.tally.held : 0;
    bool is_changed = false;
    if (held && (!is_as_shown(ops, release, order.held_since, &held, error) ||
                 !ledger_release(ops->ledger, release, &is_changed, error)))
        return NULL;

    g_autoptr(GPtrArray) notes = notes_new();
    enum note_kind idle = report.held_since ? NOTE_RELEASED_BEFORE : NOTE_NOT_HELD;
    NOTE(notes, is_changed ? NOTE_RELEASED : idle, .name = release.rule->name, .count = held);
    json_t *result = action_conclude(ops, is_changed, notes);
    put_text(result, "rule", release.rule->name);
    put_number(result, "held", held);
    return result;
}

json_t *action_clear(const struct ops *ops, const char *channel, GError **error)
{
    const struct channel *found = names_channel(ops->config, channel, error);
    if (!found)
        return NULL;
    g_autofree char *event =
        payload_is_wanted(ops->config, "channel.up")
            ? payload_of_own_event("channel.up", ops_now(ops), 1,
                                   json_pack("{ss}", "channel", found->name), NULL)
            : NULL;
    bool is_changed = false;
    if (!ledger_clear_channel(ops->ledger, found, ops->who, event, &is_changed, error))
        return NULL;
    g_autoptr(GPtrArray) notes = notes_new();
    NOTE(notes, is_changed ? NOTE_CLEARED : NOTE_NOT_DOWN, .name = found->name);
    json_t *result = action_conclude(ops, is_changed, notes);
    put_text(result, "channel", found->name);
    return result;
}

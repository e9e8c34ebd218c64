#include "alertd/ops/actions.h"

#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/ledger_admin.h"
#include "lookup.h"
#include "result.h"

#include <inttypes.h>

json_t *action_result(bool is_changed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *result = json_object();
    put_flag(result, "changed", is_changed);
    put_text(result, "message", message);
    return result;
}

static bool is_at_hand(const char *delivery, const struct intervention *found, GError **error)
{
    if (!found->status)
        return ops_fail(error, FAILURE_NOT_FOUND,
                        "there is no delivery %s; alertd history lists them", delivery);
    return !found->is_claimed ||
           ops_fail(error, FAILURE_BUSY, "a daemon is working on %s; try again in a moment",
                    delivery);
}

static json_t *delivery_result(const char *delivery, const char *what)
{
    json_t *result = action_result(true, "%s %s.", delivery, what);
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
        return delivery_result(id, found.is_in_doubt
                                       ? "is due now; an earlier attempt may have arrived"
                                       : "is due now");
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
        return delivery_result(id, "will not be sent to the rest of its list");
    if (found.is_in_doubt)
        return delivery_result(id, "will not be sent again. It may have arrived, so the next alert "
                                   "waits as after no answer");
    struct cooldown_key key = {.rule = found.origin,
                               .channel = found.channel,
                               .account = text_or(found.account, ""),
                               .delivery = id};
    gate_release(ops->gate, (struct cooldown_key *[]){&key}, 1);
    return delivery_result(id, "is cancelled");
}

static bool forget_keys(const struct ops *ops, const char *account, struct selection selection,
                        GError **error)
{
    const struct config *config = ops->config;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        for (size_t i = 0; i < rule->channel_count; i++) {
            struct cooldown_key key = {.rule = rule->ledger_name,
                                       .channel = rule->channels[i].channel->ledger_name,
                                       .account = account};
            if (g_str_equal(key.rule, text_or(selection.origin, key.rule)) &&
                g_str_equal(key.channel, text_or(selection.channel, key.channel)))
                g_ptr_array_add(keys, g_memdup2(&key, sizeof key));
        }
    g_autoptr(GError) failure = NULL;
    return keys->len == 0 ||
           gate_forget(ops->gate, (struct cooldown_key **)keys->pdata, keys->len, &failure) ||
           ops_fail(error, FAILURE_UNAVAILABLE,
                    "the keys in Redis may still suppress; run this again when it is back: %s",
                    failure->message);
}

json_t *action_reset(const struct ops *ops, const char *account, const char *rule,
                     const char *channel, GError **error)
{
    struct selection selection = {rule, channel};
    g_autofree char *id =
        names_select(ops->config, &selection, error) ? lookup_account(ops, account, error) : NULL;
    /* The ledger goes first, or a scan could restore the keys from it. */
    if (!id ||
        !ledger_reset(ops->ledger, id, selection.origin, selection.channel, ops->who, error) ||
        !forget_keys(ops, id, selection, error))
        return NULL;
    json_t *result = action_result(
        true, "Account %s is reset; alertd explain tells what the next scan will do.", id);
    put_text(result, "account", id);
    return result;
}

json_t *action_release(const struct ops *ops, const char *rule, GError **error)
{
    const struct rule *found = names_rule(ops->config, rule, error);
    int64_t held = 0;
    if (!found || !ledger_release(ops->ledger, found, ops->who, &held, error))
        return NULL;
    json_t *result =
        held ? action_result(
                   true, "The next scan of %s passes the brake, which holds %" PRId64 " alert%s.",
                   found->name, held, plural(held))
             : action_result(false, "No brake holds %s, so nothing is released.", found->name);
    put_text(result, "rule", found->name);
    put_number(result, "held", held);
    return result;
}

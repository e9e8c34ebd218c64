#include "alertd/config/opt_outs.h"
#include "alertd/core/address.h"
#include "alertd/message/payload.h"
#include "alertd/ops/actions.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/ledger_mutes.h"
#include "clashes.h"
#include "lookup.h"
#include "result.h"

#define LONGEST_MUTE (36500 * DAY)

/* What a mute is about: an account, or addresses alone. */
struct target {
    struct mute_scope scope;
    char *account;
    GPtrArray *addresses;
};

static void target_clear(struct target *target)
{
    g_free(target->account);
    g_clear_pointer(&target->addresses, g_ptr_array_unref);
}

static void refuse_topic(const struct config *config, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < config->rule_count + config->route_count; i++) {
        const char *name = config_topic_name(
            config, i < config->rule_count ? config->rules[i].topic
                                           : route_topic(&config->routes[i - config->rule_count]));
        if (!g_ptr_array_find_with_equal_func(known, name, g_str_equal, NULL))
            g_ptr_array_add(known, g_strdup(name));
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
    ops_fail(error, FAILURE_USAGE, "there is no topic %s; %s has %s", typed, config->path,
             text_or(list, "none"));
}

/* An id wins over an address, as in `explain`. */
static bool find_target(const struct ops *ops, struct mute_order order, struct target *target,
                        GError **error)
{
    target->addresses = g_ptr_array_new_with_free_func(g_free);
    if (!(target->scope.channel = names_channel(ops->config, order.channel, error)))
        return false;
    if (order.topic && !(target->scope.topic = config_topic(ops->config, order.topic))) {
        refuse_topic(ops->config, order.topic, error);
        return false;
    }
    g_autoptr(GError) failure = NULL;
    target->account = lookup_account(ops, order.target, &failure);
    if (target->account)
        return true;
    g_autofree char *clean = lookup_clean_address(target->scope.channel, order.target);
    if (!clean || ops_failure(failure) != FAILURE_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    lookup_split(target->addresses, clean);
    return true;
}

/* A change is made for each address, and then for the account. */
static unsigned count_changes(const struct target *target)
{
    return target->addresses->len + (target->account != NULL);
}

static const char *address_at(const struct target *target, unsigned change)
{
    return change < target->addresses->len ? target->addresses->pdata[change] : NULL;
}

static char *event_of(const struct ops *ops, const struct target *target, unsigned change,
                      bool is_muted, wall_time until)
{
    struct mute_notice notice = {.is_muted = is_muted,
                                 .channel = target->scope.channel->name,
                                 .reason = "operator",
                                 .account = target->account,
                                 .address = address_at(target, change),
                                 .topic = target->scope.topic,
                                 .until = until};
    return payload_of_mute(ops->config, ops_now(ops), notice);
}

/* The message is "WHO `state` on CHANNEL for TOPIC until TIME`end`". */
struct outcome_words {
    bool is_changed, is_muted;
    const char *state, *end;
    wall_time until;
};

static json_t *describe(const struct ops *ops, const struct target *target, struct outcome_words it)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; !target->account && i < target->addresses->len; i++)
        g_string_append_printf(list, "%s%s", i ? ADDRESS_SEPARATOR : "", address_at(target, i));
    g_autofree char *shown = address_shown(text_or(list->str, NULL));
    const char *topic = config_topic_name(ops->config, target->scope.topic);
    json_t *result =
        action_result(it.is_changed, "%s%s %s on %s%s%s%s%s%s", target->account ? "Account " : "",
                      text_or(target->account, shown), it.state, target->scope.channel->name,
                      topic ? " for the topic " : "", text_or(topic, ""), it.until ? " until " : "",
                      it.until ? local_time(it.until).text : "", it.end);
    put_text(result, "account", target->account);
    put_text(result, "address", shown);
    put_text(result, "channel", target->scope.channel->name);
    put_text(result, "topic", topic);
    put_flag(result, "muted", it.is_muted);
    put_time(result, "until", it.until);
    return result;
}

static json_t *mute(const struct ops *ops, const struct target *target, wall_time until,
                    GError **error)
{
    struct outcome_words words = {.is_muted = true};
    for (unsigned i = 0; i < count_changes(target); i++) {
        g_autofree char *event = event_of(ops, target, i, true, until);
        struct new_mute change = {target->scope, target->account, address_at(target, i),
                                  until,         ops->who,        .event = event};
        if (!ledger_add_mute(ops->ledger, &change, error))
            return NULL;
        words.is_changed |= change.is_changed;
        if (!words.until || (change.until && change.until < words.until))
            words.until = change.until;
    }
    words.state = words.is_changed ? "is now muted" : "was already muted";
    words.end = !words.is_changed && until ? "; that longer mute stays." : ".";
    return describe(ops, target, words);
}

static struct outcome_words words_for(const struct unmuting *it)
{
    struct outcome_words words = {it->is_changed, it->mute_stays || it->opt_out_stays, .end = "."};
    if (!words.is_muted) {
        words.state = it->is_changed ? "is no longer muted" : "was not muted";
    } else if (it->mute_stays) {
        words.state = "is still muted";
        words.end = it->scope.topic ? ": an operator's mute of all topics stays."
                                    : ": an operator's mute stays.";
    } else if (it->has_lifted_mute) {
        words.state = "is no longer muted by an operator";
        words.end = ", but the customer's own opt-out stays.";
    } else {
        words.state = "is still muted";
        words.end = it->scope.topic ? ": the customer's opt-out of all topics stays."
                                    : ": the customer's own opt-out stays.";
    }
    return words;
}

static json_t *unmute(const struct ops *ops, const struct target *target, const char *whose,
                      GError **error)
{
    if (target->account)
        lookup_addresses_of(target->addresses, ops, target->scope.channel, target->account);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < count_changes(target); i++)
        g_ptr_array_add(events, event_of(ops, target, i, false, 0));
    struct unmuting unmuting = {target->scope, target->account, target->addresses, .who = ops->who,
                                .events = events};
    if (whose)
        unmuting.whose = g_str_equal(whose, "customer") ? WHOSE_CUSTOMER : WHOSE_OPERATOR;
    if (!ledger_lift_mutes(ops->ledger, &unmuting, error))
        return NULL;
    json_t *result = describe(ops, target, words_for(&unmuting));
    put_flag(result, "opted_out", unmuting.opt_out_stays);
    return result;
}

json_t *action_mute(const struct ops *ops, struct mute_order order, GError **error)
{
    millis lasts = 0;
    if (order.length &&
        (!config_parse_duration(order.length, &lasts) || lasts <= 0 || lasts > LONGEST_MUTE)) {
        ops_fail(error, FAILURE_USAGE, "--for takes a duration such as 12h or 7d");
        return NULL;
    }
    struct target target = {0};
    json_t *result = find_target(ops, order, &target, error) &&
                             (!target.account || clashes_refuse(ops, target.account, error))
                         ? mute(ops, &target, lasts ? ops_now(ops) + lasts : 0, error)
                         : NULL;
    target_clear(&target);
    return result;
}

json_t *action_unmute(const struct ops *ops, struct mute_order order, GError **error)
{
    struct target target = {0};
    json_t *result =
        find_target(ops, order, &target, error) ? unmute(ops, &target, order.whose, error) : NULL;
    target_clear(&target);
    return result;
}

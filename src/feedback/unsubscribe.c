#include "alertd/feedback/unsubscribe.h"

#include "alertd/config/opt_outs.h"
#include "alertd/core/address.h"
#include "alertd/store/ledger_mutes.h"
#include "alertd/store/ledger_renames.h"
#include "opt_out_requests.h"

void subscription_state_clear(struct subscription_state *state)
{
    g_free(state->locale);
    g_free(state->sender);
    g_free(state->address);
    g_free(state->topic);
    g_clear_pointer(&state->other_topics, g_ptr_array_unref);
}

bool unsubscribe_knows(const struct link_key *key, const char *token)
{
    struct link link;
    g_autofree char *text = link_open(key, token, &link);
    return text != NULL;
}

static bool has_brands(const struct config *config)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].brand_column)
            return true;
    for (size_t i = 0; i < config->route_count; i++)
        if (config->routes[i].brand_column)
            return true;
    return false;
}

/* A reseller's customers must never read the operator's name, and a link without a topic does not
 * say whose customer this is. */
static const char *sender_of(const struct config *config, const struct channel *channel,
                             const struct link *link)
{
    if (link->brand)
        return address_is_blank(link->brand) ? NULL : link->brand;
    return link->topic || !has_brands(config) ? channel_signature(config, channel) : NULL;
}

/* The look-ups come in pairs: the account's, and the address's. */
static void add_pair(GArray *lookups, struct mute_scope scope, const struct link *link)
{
    const struct mute_lookup pair[] = {{scope, .account = link->account},
                                       {scope, .address = link->address}};
    g_array_append_vals(lookups, pair, G_N_ELEMENTS(pair));
}

static bool has_same_readers(const struct channel *channel, const struct channel *other)
{
    return channel == other || (channel->to_column && other->to_column &&
                                g_ascii_strcasecmp(channel->to_column, other->to_column) == 0);
}

static void add_other_topics(GArray *lookups, const struct config *config,
                             const struct channel *channel, const struct link *link)
{
    for (const struct rule *it = config->rules; it < config->rules + config->rule_count; it++)
        for (size_t i = 0; i < it->channel_count; i++)
            if (has_same_readers(channel, it->channels[i].channel))
                add_pair(lookups, (struct mute_scope){it->channels[i].channel, it->topic}, link);
    for (const struct route *it = config->routes; it < config->routes + config->route_count; it++)
        for (size_t i = 0; i < it->notify_count; i++)
            if (has_same_readers(channel, it->notify[i]))
                add_pair(lookups, (struct mute_scope){it->notify[i], route_topic(it)}, link);
}

static bool read_state(const struct feedback *feedback, const struct link *link,
                       struct subscription_state *state, GError **error)
{
    g_autoptr(GArray) lookups = g_array_new(false, false, sizeof(struct mute_lookup));
    add_pair(lookups, (struct mute_scope){feedback->channel, link->topic ? link->topic : ""}, link);
    add_other_topics(lookups, feedback->config, feedback->channel, link);
    struct mute_lookup *found = (void *)lookups->data;
    if (!ledger_find_mutes(feedback->ledger, found, lookups->len, error))
        return false;
    state->is_unsubscribed = found[0].is_unsubscribed || found[1].is_unsubscribed;
    state->is_blocked = found[0].is_blocked || found[1].is_blocked;

    state->other_topics = g_ptr_array_new_with_free_func(g_free);
    for (const struct mute_lookup *it = found + 2; it < found + lookups->len; it += 2) {
        bool is_covered = link->topic ? g_str_equal(it->scope.topic, link->topic)
                                      : it->scope.channel == feedback->channel;
        const char *name = config_topic_name(feedback->config, it->scope.topic);
        if (!is_covered && !mute_lookup_is_muted(it) && !mute_lookup_is_muted(it + 1) &&
            !g_ptr_array_find_with_equal_func(state->other_topics, name, g_str_equal, NULL))
            g_ptr_array_add(state->other_topics, g_strdup(name));
    }
    return true;
}

bool unsubscribe_act(const struct config *config, struct ledger *ledger, const struct link_key *key,
                     const char *token, enum unsubscribe_action action,
                     struct subscription_state *state, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!ledger_follow_renames(ledger, config, &failure))
        return error_set(error, ERROR_UNREACHABLE, "%s", failure->message);
    struct link link = {0};
    g_autofree char *text = link_open(key, token, &link);
    const struct channel *channel = config_channel_in_ledger(config, link.channel);
    if (!text || !channel)
        return error_set(error, ERROR_INVALID, "no such link");
    state->locale = g_strdup(link.locale);
    state->sender = g_strdup(sender_of(config, channel, &link));
    state->address = link.address ? address_mask(link.address) : NULL;
    state->topic = g_strdup(config_topic_name(config, link.topic));

    struct feedback feedback = {config, ledger, channel, WAY_LINK};
    OWNED(opt_out_requests) requests = opt_out_requests_new(&feedback);
    struct announcement what = {channel,
                                action == UNSUBSCRIBE_MUTE ? REPORT_UNSUBSCRIBED : REPORT_START,
                                .account = link.account, .address = link.address};
    if (action != UNSUBSCRIBE_LOOK)
        opt_out_requests_add_link(requests, what, link.topic);
    return (opt_out_requests_record(requests, &failure) &&
            read_state(&feedback, &link, state, &failure)) ||
           error_set(error, ERROR_UNREACHABLE, "%s", failure->message);
}

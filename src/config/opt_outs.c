#include "alertd/config/opt_outs.h"

#include <string.h>

const char *route_own_topic(const char *ledger_name)
{
    const char *bare = ledger_name + strlen(ROUTE_PREFIX);
    return g_str_equal(bare, TOPIC_ALERTS) ? ledger_name : bare;
}

const char *route_topic(const struct route *route)
{
    return route->topic ? route->topic : route_own_topic(route->ledger_name);
}

static const char *own_name(const struct route *route)
{
    return route->digest ? route->digest->name : route->name;
}

const char *config_topic(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (g_ascii_strcasecmp(config->rules[i].topic, name) == 0)
            return config->rules[i].topic;
    const char *by_route = NULL;
    for (const struct route *it = config->routes; it < config->routes + config->route_count; it++) {
        if (g_ascii_strcasecmp(route_topic(it), name) == 0)
            return route_topic(it);
        if (!by_route && !it->topic &&
            (g_ascii_strcasecmp(it->name, name) == 0 ||
             g_ascii_strcasecmp(own_name(it), name) == 0))
            by_route = route_topic(it);
    }
    return by_route;
}

const char *config_topic_name(const struct config *config, const char *topic)
{
    for (const struct route *it = config->routes; it < config->routes + config->route_count; it++)
        if (!it->topic && g_strcmp0(route_topic(it), topic) == 0 &&
            g_strcmp0(config_topic(config, own_name(it)), topic) == 0)
            return own_name(it);
    return topic;
}

bool channel_sends_through(const struct channel *channel, const struct channel *other)
{
    while (channel && channel->siblings != other->siblings)
        channel = channel->fallback;
    return channel != NULL;
}

const char *channel_signature(const struct config *config, const struct channel *channel)
{
    if (channel->sender_name)
        return channel->sender_name;
    if (config->company)
        return config->company;
    return channel->medium == MEDIUM_EMAIL || !config->sender_name ? channel->fixed_sender
                                                                   : config->sender_name;
}

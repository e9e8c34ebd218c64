#include "addresses.h"

#include "alertd/core/address.h"
#include "alertd/message/recipient.h"
#include "alertd/ops/phrases.h"

char *lookup_list_in(const struct channel *channel, const struct account *account)
{
    if (!channel->to_column)
        return NULL;
    struct recipient recipient = recipient_in_row(channel, account);
    char *list = g_steal_pointer(&recipient.address);
    recipient_clear(&recipient);
    return list;
}

char *lookup_clean_address(const struct channel *channel, const char *typed)
{
    bool has_addresses = channel->to_column || channel->fixed_address;
    return has_addresses ? recipient_clean(channel, typed, NULL, NULL) : NULL;
}

void lookup_split(GPtrArray *addresses, const char *list)
{
    g_auto(GStrv) members = g_strsplit(text_or(list, ""), ADDRESS_SEPARATOR, -1);
    for (char **member = members; *member; member++)
        if (!g_ptr_array_find_with_equal_func(addresses, *member, g_str_equal, NULL))
            g_ptr_array_add(addresses, g_strdup(*member));
}

void lookup_spellings(GPtrArray *addresses, const struct config *config, const char *typed)
{
    for (size_t i = 0; i < config->channel_count; i++) {
        g_autofree char *clean = lookup_clean_address(&config->channels[i], typed);
        g_autofree char *lower = clean ? g_ascii_strdown(clean, -1) : NULL;
        lookup_split(addresses, lower);
    }
}

void lookup_addresses_in(GPtrArray *addresses, const struct config *config,
                         const struct channel *channel, const struct account *account)
{
    for (size_t i = 0; i < config->channel_count; i++) {
        if (channel && channel != &config->channels[i])
            continue;
        g_autofree char *list = lookup_list_in(&config->channels[i], account);
        lookup_split(addresses, list);
    }
}

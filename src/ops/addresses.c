#include "addresses.h"

#include "alertd/core/address.h"
#include "alertd/message/recipient.h"
#include "alertd/ops/phrases.h"

#define FEWEST_DIGITS 6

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

char *lookup_digits(const char *typed)
{
    g_autofree char *plain = g_utf8_normalize(typed, -1, G_NORMALIZE_NFKC);
    if (!plain || strchr(plain, '@'))
        return NULL;
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *c = plain; *c && !(digits->len && (g_ascii_isalpha(*c) || *c == '#')); c++)
        if (g_ascii_isdigit(*c))
            g_string_append_c(digits, *c);
    return digits->len >= FEWEST_DIGITS ? g_strdup(digits->str) : NULL;
}

/* Either may lack the country code, and have a trunk prefix in its place. */
static bool end_alike(const char *left, const char *right)
{
    const char *shorter = strlen(left) < strlen(right) ? left : right;
    const char *longer = shorter == left ? right : left;
    while (*shorter == '0' && strlen(shorter) > FEWEST_DIGITS)
        shorter++;
    return g_str_has_suffix(longer, shorter);
}

bool lookup_resembles(const char *stored, const char *typed)
{
    g_autofree char *whole = g_strstrip(g_strdup(stored));
    if (g_ascii_strcasecmp(whole, typed) == 0)
        return true;
    g_autofree char *wanted = lookup_digits(typed);
    g_auto(GStrv) members = g_strsplit_set(stored, ",;\n", -1);
    for (char **member = members; *member; member++) {
        g_autofree char *digits = wanted ? lookup_digits(*member) : NULL;
        if (g_ascii_strcasecmp(g_strstrip(*member), typed) == 0 ||
            (digits && end_alike(digits, wanted)))
            return true;
    }
    return false;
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

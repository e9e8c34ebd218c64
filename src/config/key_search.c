/* Finding a key in the table, as typed or as meant. */
#include "keys.h"
#include "text.h"

#include <string.h>

static const char *const suffixes[] = {FILE_SUFFIX, ENV_SUFFIX};

static bool key_matches(const struct key *key, const char *lower)
{
    return strchr(key->name, '*') ? g_pattern_match_simple(key->name, lower)
                                  : g_str_equal(key->name, lower);
}

static const struct key *key_find(const char *lower, const struct key *keys)
{
    for (const struct key *key = keys; key->name; key++)
        if (key_matches(key, lower))
            return key;
    return NULL;
}

const struct key *key_resolve(char *lower, const struct key *keys)
{
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (!g_str_has_suffix(lower, suffixes[i]))
            continue;
        g_autofree char *stem = g_strndup(lower, strlen(lower) - strlen(suffixes[i]));
        const struct key *key = key_find(stem, keys);
        if (key && key->traits & FROM_FILE) {
            lower[strlen(stem)] = '\0';
            return key;
        }
    }
    return key_find(lower, keys);
}

const struct key *key_resolve_in_any_type(char *lower, const struct channel_type *const *types)
{
    const struct key *key = NULL;
    for (const struct channel_type *const *type = types; *type && !key; type++)
        key = key_resolve(lower, (*type)->keys);
    return key;
}

char *key_guess(const char *typed, const struct key *keys)
{
    const char *first_dot = strchr(typed, '.'), *last_dot = strrchr(typed, '.');
    for (const struct key *key = keys; key->name; key++) {
        g_autoptr(GString) name = g_string_new(key->name);
        g_autofree char *member = *key->name == '*' && last_dot
                                      ? g_strndup(typed, (size_t)(last_dot - typed))
                                      : g_strdup(first_dot ? first_dot + 1 : "NAME");
        g_string_replace(name, "*", member, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
            if (key->traits & FROM_FILE && g_str_has_suffix(typed, suffixes[i] + 1))
                g_string_append(name, suffixes[i]);
        bool is_longer = strlen(key->name) > 2 && g_str_has_prefix(typed, key->name);
        bool is_shorter = strlen(typed) > 3 && (g_str_has_prefix(name->str, typed) ||
                                                g_str_has_suffix(name->str, typed));
        if (text_resembles(typed, name->str) || is_longer || is_shorter)
            return g_strdup(name->str);
    }
    return NULL;
}

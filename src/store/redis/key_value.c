#include "key_value.h"

#include <inttypes.h>
#include <string.h>

#define SENT KEY_VALUE_MARK "sent "
#define TAG_MARK " @"
#define NEVER "never"
#define LIFETIME_OF_NEVER (30 * DAY)

static bool is_never(millis cooldown)
{
    return cooldown >= FOREVER / 2;
}

char *key_value_pending(const struct cooldown_key *key)
{
    return g_strconcat(KEY_VALUE_MARK "pending ", key->delivery, NULL);
}

char *key_value_sent(const struct cooldown_key *key, const char *tag)
{
    char cooldown[24] = NEVER;
    if (!is_never(key->cooldown))
        g_snprintf(cooldown, sizeof cooldown, "%" PRId64, key->cooldown);
    return g_strdup_printf(SENT "%" PRId64 " %s%s%s" TAG_MARK "%s", key->sent_at, cooldown,
                           *key->level ? " " : "", key->level, tag);
}

static bool skip(const char **text, const char *word)
{
    size_t length = strlen(word);
    bool is_there = strncmp(*text, word, length) == 0;
    if (is_there)
        *text += length;
    return is_there;
}

static bool read_number(const char **text, int64_t *number)
{
    if (!g_ascii_isdigit(**text))
        return false;
    char *end;
    *number = g_ascii_strtoll(*text, &end, 10);
    *text = end;
    return *number < FOREVER;
}

const char *key_value_parse(const char *value, struct cooldown_key *key)
{
    key->state = g_str_has_prefix(value, KEY_VALUE_MARK) ? KEY_PENDING : KEY_FOREIGN;
    wall_time sent_at = 0;
    millis cooldown = FOREVER;
    if (!skip(&value, SENT) || !read_number(&value, &sent_at) || !skip(&value, " ") ||
        !(skip(&value, NEVER) || read_number(&value, &cooldown)))
        return NULL;
    const char *end = value;
    if (!g_str_has_prefix(value, TAG_MARK) && skip(&value, " "))
        end = strchrnul(value, ' ');
    size_t length = (size_t)(end - value);
    if (length >= sizeof key->level || (*end && !(skip(&end, TAG_MARK) && *end)))
        return NULL;
    key->state = KEY_SENT;
    key->sent_at = sent_at;
    key->cooldown = cooldown;
    g_strlcpy(key->level, value, length + 1);
    return *end ? end : NULL;
}

millis key_lifetime(millis cooldown, wall_time start, wall_time now)
{
    return is_never(cooldown) ? LIFETIME_OF_NEVER : MAX(start + cooldown - now, 0);
}

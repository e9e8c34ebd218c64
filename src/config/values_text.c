/* Values that are words, names, paths and text. */
#include "text.h"
#include "values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_IDENTIFIER 63 /* PostgreSQL's */
#define SHORTEST_TOKEN 16

static struct arena *arena_of(const struct setting *setting)
{
    return setting->section->loader->arena;
}

static bool has_space(const char *text)
{
    for (; *text; text += g_utf8_skip[(unsigned char)*text])
        if (text_is_space(text))
            return true;
    return false;
}

const char *const *setting_members(const struct setting *setting)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    char *rest = arena_keep(arena_of(setting), g_strdup(setting->text));
    while (rest) {
        char *member = text_unquote(text_trim(strsep(&rest, ",\n")));
        if (has_space(member) || strpbrk(member, ";\"") || strstr(member, "，")) {
            refuse(setting, "is no list; put a plain comma between its members, as in a, b");
            return NULL;
        }
        if (*member && g_hash_table_add(seen, member))
            g_ptr_array_add(members, member);
    }
    if (!members->len) {
        refuse(setting, "is empty; give it a value or remove it");
        return NULL;
    }
    g_ptr_array_add(members, NULL);
    return arena_keep(arena_of(setting), g_ptr_array_steal(members, NULL));
}

bool read_text(const struct setting *setting, void *field)
{
    *(const char **)field = setting->text;
    return true;
}

bool read_word(const struct setting *setting, void *field)
{
    return has_space(setting->text) ? refuse(setting, "has a space in it; write one word")
                                    : read_text(setting, field);
}

/* In lower case. */
bool read_name(const struct setting *setting, void *field)
{
    if (!is_name(setting->text))
        return refuse(setting, "is no usable name; " NAME_RULE);
    *(const char **)field = arena_keep(arena_of(setting), g_ascii_strdown(setting->text, -1));
    return true;
}

/* A secret that others present to us, in a header or a URL. */
bool read_token(const struct setting *setting, void *field)
{
    bool is_usable = strlen(setting->text) >= SHORTEST_TOKEN;
    for (const char *at = setting->text; *at; at++)
        is_usable &= g_ascii_isgraph(*at);
    return is_usable ? read_text(setting, field)
                     : refuse(setting,
                              "is not %d or more ASCII characters without a space; make one with "
                              "openssl rand -hex 16",
                              SHORTEST_TOKEN);
}

bool read_words(const struct setting *setting, void *field)
{
    const char *const *members = setting_members(setting);
    *(const char *const **)field = members;
    return members != NULL;
}

static int choose(const struct setting *setting, const char *const *words)
{
    int index = word_index(words, setting->text);
    if (index >= 0)
        return index;
    g_autoptr(GString) choices = g_string_new(words[0]);
    for (size_t i = 1; words[i]; i++)
        g_string_append_printf(choices, "%s%s", words[i + 1] ? ", " : " or ", words[i]);
    refuse(setting, "has an unknown value; write %s", choices->str);
    return -1;
}

/* The field is an enum, which has the size of an int. */
bool read_keyword(const struct setting *setting, void *field)
{
    int index = choose(setting, setting->key->words);
    if (index >= 0)
        memcpy(field, &index, sizeof index);
    return index >= 0;
}

bool read_type(const struct setting *setting, void *field)
{
    const struct channel_type *const *types = setting->section->loader->types;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const struct channel_type *const *type = types; *type; type++)
        g_strv_builder_add(builder, (*type)->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    int index = choose(setting, (const char *const *)names);
    *(const struct channel_type **)field = index >= 0 ? types[index] : NULL;
    return index >= 0;
}

/* True for the second of two keywords. */
bool read_either(const struct setting *setting, void *field)
{
    int index = 0;
    bool is_known = read_keyword(setting, &index);
    *(bool *)field = index;
    return is_known;
}

/* Pairs of off and on. */
static const char *const booleans[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};

bool read_switch(const struct setting *setting, void *field)
{
    int index = word_index(booleans, setting->text);
    *(bool *)field = index % 2 == 1;
    return index >= 0 || refuse(setting, "has an unknown value; write yes or no");
}

/* The keyword itself, as the table spells it. */
bool read_choice(const struct setting *setting, void *field)
{
    int index = 0;
    bool is_known = read_keyword(setting, &index);
    *(const char **)field = setting->key->words[index];
    return is_known;
}

bool read_identifier(const struct setting *setting, void *field)
{
    if (!text_is_word(setting->text, "_", LONGEST_IDENTIFIER) || g_ascii_isdigit(*setting->text))
        return refuse(setting,
                      "is no plain SQL name; use at most %d ASCII letters, digits and _, "
                      "with no digit first",
                      LONGEST_IDENTIFIER);
    return read_text(setting, field);
}

/* In lower case, as PostgreSQL reads a name without quotes. */
bool read_schema(const struct setting *setting, void *field)
{
    if (!read_identifier(setting, field))
        return false;
    const char *schema = arena_keep(arena_of(setting), g_ascii_strdown(setting->text, -1));
    *(const char **)field = schema;
    if (g_str_has_prefix(schema, "pg_") || g_str_equal(schema, "information_schema"))
        return refuse(setting, "is a name that PostgreSQL keeps for itself; write alertd");
    return true;
}

bool read_column(const struct setting *setting, void *field)
{
    if (word_index(booleans, setting->text) >= 0)
        return refuse(setting, "is no switch; write the name of a column of the query");
    if (strpbrk(setting->text, "{},;@") || strlen(setting->text) > LONGEST_IDENTIFIER)
        return refuse(setting, "is no column; write the bare name of one column of the query");
    return read_text(setting, field);
}

bool read_readable_path(const struct setting *setting, void *field)
{
    const char *path = *(const char **)field = setting_path(setting);
    if (path && access(path, R_OK) != 0)
        return refuse(setting, "names %s, which cannot be read: %s", path, g_strerror(errno));
    return path != NULL;
}

bool read_log_destination(const struct setting *setting, void *field)
{
    static const char *const streams[] = {"stderr", "syslog", NULL};
    if (g_ascii_strcasecmp(setting->text, "stdout") == 0)
        return refuse(setting, "cannot be stdout; write stderr, syslog or the path of a file");
    int index = word_index(streams, setting->text);
    const char *destination = index >= 0 ? streams[index] : setting_path(setting);
    *(const char **)field = destination;
    return destination != NULL;
}

bool read_rule(const struct setting *setting, void *field)
{
    const struct section *rule = section_refer(setting, KIND_RULE, setting->text);
    *(const struct rule **)field = rule ? rule->target : NULL;
    return rule != NULL;
}

bool read_channel(const struct setting *setting, void *field)
{
    const struct section *channel = section_refer(setting, KIND_CHANNEL, setting->text);
    *(const struct channel **)field = channel ? channel->target : NULL;
    return channel != NULL;
}

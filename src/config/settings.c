/* Matches a section's entries with the table of keys. */
#include "values.h"

#include <string.h>

/* The kind of section that takes a key, or NULL. */
static const char *home_of(const struct loader *loader, char *lower)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (key_resolve(lower, section_kinds[kind].keys))
            return section_kinds[kind].name;
    return key_resolve_in_any_type(lower, loader->types) ? section_kinds[KIND_CHANNEL].name : NULL;
}

static char *guess_key(const struct section *section, const char *typed)
{
    if (!loader_may_guess(section->loader))
        return NULL;
    char *guess = key_guess(typed, section_kinds[section->kind].keys);
    return guess || !section->type ? guess : key_guess(typed, section->type->keys);
}

/* Whether alertd reads a column of this name. */
static bool is_column(const char *lower)
{
    static const char *const names[] = {
        "id",         "balance",  "threshold",    "used",       "quota",           "resets_at",
        "expires_at", "email",    "phone",        "name",       "account_label",   "currency",
        "locale",     "timezone", "country_code", "top_up_url", "last_alerted_at", NULL};
    return g_strv_contains(names, lower) || g_str_has_suffix(lower, "_enabled");
}

static void refuse_unknown(const struct section *section, const struct entry *entry, char *lower)
{
    struct loader *loader = section->loader;
    g_autofree char *guess = guess_key(section, lower);
    const char *elsewhere = home_of(loader, lower);
    if (section->type && key_resolve_in_any_type(lower, loader->types))
        problem(loader->problems, entry->line,
                "type %s has no key %s; remove it, or change the type", section->type->name,
                entry->key);
    else if (section->kind == KIND_RULE && is_column(lower))
        problem(
            loader->problems, entry->line,
            "%s is a column of the query, not a key; return it there, as in SELECT ..., %s AS %s",
            entry->key, g_str_equal(lower, "threshold") ? "10" : "VALUE", lower);
    else if (guess)
        problem(loader->problems, entry->line, "unknown key %s; did you mean %s?", entry->key,
                guess);
    else if (elsewhere)
        problem(loader->problems, entry->line, "[%s] has no key %s; it belongs in [%s]",
                section_kinds[section->kind].name, entry->key, elsewhere);
    else if (!entry->lines->len || *g_array_index(entry->lines, struct value_line, 0).text == '=')
        /* It may be a secret in base 64 on a line of its own, so it is not repeated. */
        problem(loader->problems, entry->line, "this is no setting; write KEY = VALUE");
    else
        problem(loader->problems, entry->line,
                "unknown key %s; man alertd.conf lists those of [%s]", entry->key,
                section_kinds[section->kind].name);
}

static struct setting *setting_new(struct section *section, const struct key *key, const char *name,
                                   unsigned line)
{
    struct setting *setting = ARENA_NEW(section->loader->scratch, struct setting, 1);
    *setting = (struct setting){section, key, name, .line = line,
                                .place = {section->loader->config->path, line}};
    return setting;
}

void *setting_field(struct setting *setting)
{
    if (setting->member)
        return &setting->as;
    void *target = setting->section->target;
    if (setting->key->is_own)
        target = ((struct channel *)target)->settings;
    return (char *)target + setting->key->offset;
}

static bool read_value(struct setting *setting)
{
    static const char *const nothing[] = {"none", "off", "no", "false", NULL};
    const struct key *key = setting->key;
    if (!key->read || (key->traits & OR_NONE && word_index(nothing, setting->text) >= 0))
        return true;
    return key->read(setting, setting_field(setting));
}

static void add_setting(struct section *section, const struct entry *entry, const struct key *key,
                        char *lower)
{
    struct setting *setting = setting_new(section, key, entry->key, entry->line);
    const struct setting *earlier = g_hash_table_lookup(section->by_key, lower);
    if (earlier) {
        if (earlier->line != entry->line)
            refuse(setting, "repeats %s of line %u; keep one of them", earlier->name,
                   earlier->line);
        return;
    }
    g_hash_table_insert(section->by_key, lower, setting);
    g_ptr_array_add(section->settings, setting);

    const char *star = strchr(key->name, '*');
    if (star) {
        size_t length = strlen(lower) - (strlen(key->name) - 1);
        setting->member =
            arena_keep(section->loader->arena, g_strndup(entry->key + (star - key->name), length));
        if (!is_name(setting->member)) {
            refuse(setting, "has no usable name beside its dot; " NAME_RULE);
            return;
        }
    }
    setting->is_good = setting_take_text(setting, entry) && read_value(setting);
}

static void apply_entry(struct section *section, const struct entry *entry)
{
    char *lower = arena_keep(section->loader->scratch, g_ascii_strdown(entry->key, -1));
    const struct key *key = section_key(section, lower);
    /* Without a type, only what all types share can be judged. */
    bool lacks_type = section->kind == KIND_CHANNEL && !section->type;
    if (key)
        add_setting(section, entry, key, lower);
    else if (!lacks_type || !key_resolve_in_any_type(lower, section->loader->types))
        refuse_unknown(section, entry, lower);
}

bool settings_peek(struct section *section, const char *key)
{
    for (unsigned i = 0; i < section->entries->len; i++) {
        const struct entry *entry = &g_array_index(section->entries, struct entry, i);
        if (g_ascii_strcasecmp(entry->key, key) == 0) {
            apply_entry(section, entry);
            return setting_find(section, key)->is_good;
        }
    }
    return false;
}

static void apply_defaults(struct section *section, const struct key *keys)
{
    for (const struct key *key = keys; key->name; key++) {
        if (g_hash_table_contains(section->by_key, key->name))
            continue;
        if (key->preset) {
            read_value(&(struct setting){section, key, key->name, .text = key->preset});
        } else if (key->traits & REQUIRED) {
            g_autofree char *example = g_strconcat(key->name, " = ", key->example, NULL);
            section_lacks(section, key->name, example);
        }
    }
}

void settings_apply(struct section *section)
{
    for (unsigned i = 0; section->entries && i < section->entries->len; i++)
        apply_entry(section, &g_array_index(section->entries, struct entry, i));
    apply_defaults(section, section_kinds[section->kind].keys);
    if (section->type)
        apply_defaults(section, section->type->keys);
}

/* What every reader of a value needs of its section: other settings, and a way to complain. */
#include "loader.h"

bool refuse(const struct setting *setting, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return problem(setting->section->loader->problems, setting->line, "%s %s", setting->name,
                   words);
}

void warn_of(const struct setting *setting, const char *format, ...)
{
    struct loader *loader = setting->section->loader;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *warning =
        g_strdup_printf("%s:%u: %s %s", loader->config->path, setting->line, setting->name, words);
    g_ptr_array_add(loader->warnings, arena_keep(loader->arena, warning));
}

const struct setting *setting_find(const struct section *section, const char *key)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);
    return g_hash_table_lookup(section->by_key, lower);
}

void setting_needs(const struct section *section, const char *key, const char *needed)
{
    const struct setting *setting = setting_find(section, key);
    if (setting && !setting_find(section, needed))
        refuse(setting, "is of no use without %s; add that, or remove this", needed);
}

void section_lacks(const struct section *section, const char *what, const char *example)
{
    problem(section->loader->problems, section->line, "[%s%s%s] has no %s; add %s",
            section->loader->kinds[section->kind].name, *section->name ? " " : "", section->name,
            what, example);
}

const struct key *section_key(const struct section *section, char *lower)
{
    const struct key *key = key_resolve(lower, section->loader->kinds[section->kind].keys);
    return key || !section->type ? key : key_resolve(lower, section->type->keys);
}

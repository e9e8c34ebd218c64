/* Headers, and finding a section by its name. */
#include "alertd/core/locale.h"

#include "text.h"
#include "values.h"

#include <string.h>

#define MOST_GUESSES 2000

bool loader_may_guess(struct loader *loader)
{
    return loader->guesses++ < MOST_GUESSES;
}

static GHashTable *new_index(struct loader *loader)
{
    return arena_adopt(loader->scratch, g_hash_table_new(g_str_hash, g_str_equal),
                       (GDestroyNotify)g_hash_table_unref);
}

static GPtrArray *new_list(struct loader *loader)
{
    return arena_adopt(loader->scratch, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static char *lower_case(struct arena *arena, const char *name)
{
    return arena_keep(arena, g_ascii_strdown(name, -1));
}

static void add_section(struct loader *loader, struct section section)
{
    g_autofree char *title = g_strjoin(" ", section.name, section.locale, NULL);
    const struct section *earlier = section_find(loader, section.kind, title);
    if (earlier) {
        problem(loader->problems, section.line, "[%s%s%s] repeats line %u; merge the two sections",
                loader->kinds[section.kind].name, *title ? " " : "", title, earlier->line);
        return;
    }
    section.loader = loader;
    section.settings = new_list(loader);
    section.by_key = new_index(loader);
    struct section *kept = arena_keep(loader->scratch, g_memdup2(&section, sizeof section));
    g_ptr_array_add(loader->sections[section.kind], kept);
    g_hash_table_insert(loader->by_name[section.kind], lower_case(loader->scratch, title), kept);
    if (section.kind == KIND_TEMPLATE)
        g_hash_table_add(loader->template_names, lower_case(loader->scratch, section.name));
}

/* Empty past the last. */
static const char *next_word(char **rest)
{
    char *word = text_trim(*rest), *end = word;
    while (*end && !text_is_space(end))
        end += g_utf8_skip[(unsigned char)*end];
    *rest = *end ? end + g_utf8_skip[(unsigned char)*end] : end;
    *end = '\0';
    return text_unquote(word);
}

static bool read_kind(struct loader *loader, const char *word, struct section *section)
{
    const char *guess = NULL;
    for (section->kind = 0; section->kind < KIND_COUNT; section->kind++) {
        if (g_ascii_strcasecmp(word, loader->kinds[section->kind].name) == 0)
            return true;
        if (text_resembles(word, loader->kinds[section->kind].name))
            guess = loader->kinds[section->kind].name;
    }
    if (guess)
        return problem(loader->problems, section->line, "unknown section %s; did you mean %s?",
                       word, guess);
    return problem(loader->problems, section->line,
                   "unknown section; write [daemon], [postgres], [redis], [events], [http], "
                   "[rule NAME], [channel NAME], [route NAME], [digest NAME], [template NAME] or "
                   "[access NAME]");
}

/* NAME[.LEVEL][@BRAND]. A brand is a column's value, so it may be in any script. */
static bool is_template_name(const char *name)
{
    const char *at = strchr(name, '@');
    if (at && (at == name || !at[1] || strlen(at + 1) > CONFIG_NAME_MAX))
        return false;
    g_autofree char *unbranded = g_strndup(name, strcspn(name, "@"));
    g_auto(GStrv) parts = g_strsplit(unbranded, ".", 2);
    return is_name(parts[0]) && (!parts[1] || text_is_word(parts[1], "_-.", CONFIG_NAME_MAX));
}

static bool read_names(struct loader *loader, char *rest, struct section *section)
{
    const char *kind = loader->kinds[section->kind].name;
    bool is_template = section->kind == KIND_TEMPLATE;
    const char *name = section->name = arena_copy(loader->arena, next_word(&rest));
    if (section->kind < KIND_RULE)
        return !*name ||
               problem(loader->problems, section->line, "%s takes no name; write [%s]", kind, kind);
    if (!*name)
        return problem(loader->problems, section->line, "the %s has no name; write [%s NAME]", kind,
                       kind);
    const char *locale = is_template ? next_word(&rest) : "";
    if (!(is_template ? is_template_name(name) : is_name(name)) || *next_word(&rest))
        return problem(loader->problems, section->line, "the %s has no usable name; " NAME_RULE,
                       kind);
    section->locale = arena_keep(loader->arena, locale_clean(locale));
    return !*locale || section->locale ||
           problem(loader->problems, section->line,
                   "the locale cannot be read; write one such as de or zh-CN");
}

void sections_declare(struct loader *loader, const GArray *blocks)
{
    loader->config->renames = renames_new(loader->arena);
    loader->template_names = new_index(loader);
    loader->used_templates = new_index(loader);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        loader->sections[kind] = new_list(loader);
        loader->by_name[kind] = new_index(loader);
        loader->ledger_names[kind] = new_index(loader);
    }
    for (unsigned i = 0; i < blocks->len; i++) {
        const struct block *block = &g_array_index(blocks, struct block, i);
        struct section section = {.line = block->line, .entries = block->entries};
        g_autofree char *header = g_strdup(block->header);
        char *rest = header;
        if (rest && read_kind(loader, next_word(&rest), &section) &&
            read_names(loader, rest, &section))
            add_section(loader, section);
    }
    /* A section that is left out still has its defaults. */
    for (enum kind kind = 0; kind < KIND_RULE; kind++)
        if (!loader->sections[kind]->len)
            add_section(loader, (struct section){.kind = kind, .name = "", .line = 1});
}

struct section *section_find(const struct loader *loader, enum kind kind, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(loader->by_name[kind], lower);
}

const char *section_guess(struct loader *loader, enum kind kind, const char *typed)
{
    for (unsigned i = 0; i < loader->sections[kind]->len && loader_may_guess(loader); i++) {
        const struct section *section = loader->sections[kind]->pdata[i];
        if (text_resembles(typed, section->name))
            return section->name;
    }
    return NULL;
}

struct section *section_refer(const struct setting *setting, enum kind kind, const char *name)
{
    struct loader *loader = setting->section->loader;
    struct section *section = section_find(loader, kind, name);
    if (section)
        return section;
    const char *guess = section_guess(loader, kind, name);
    if (!text_is_word(name, "_-.", 2 * CONFIG_NAME_MAX + 1))
        refuse(setting, "has no usable name; write the NAME of one [%s NAME]",
               loader->kinds[kind].name);
    else if (guess)
        refuse(setting, "names the unknown %s %s; did you mean %s?", loader->kinds[kind].name, name,
               guess);
    else
        refuse(setting, "names the unknown %s %s; add [%s %s]", loader->kinds[kind].name, name,
               loader->kinds[kind].name, name);
    return NULL;
}

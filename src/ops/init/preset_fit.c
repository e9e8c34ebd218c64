#include "preset_fit.h"

#include <string.h>

#define NAME "(?|\"([^\"]+)\"|(\\w++))"
/* Comments and strings are matched so that nothing inside them is. */
#define PATTERN                                                                                    \
    "^#.*|--.*|'[^']*'|(?<!DISTINCT )\\b(FROM|JOIN)\\s+" NAME " (\\w+)|\\b(\\w+)\\." NAME

enum group {
    GROUP_KEYWORD = 1,
    GROUP_TABLE,
    GROUP_ALIAS,
    GROUP_OWNER,
    GROUP_COLUMN,
};

struct fitting {
    struct draft *draft;
    const char *schema;
    char **stand_ins;
    GHashTable *tables; /* by alias */
    GHashTable *lacks;  /* by table: what it lacks and has no stand-in for, or its own name */
    GString *comments;
};

static char *group(const struct fitting *fitting, const GMatchInfo *match, enum group number)
{
    g_autofree char *text = g_match_info_fetch(match, (int)number);
    return text && *text ? g_string_chunk_insert(fitting->draft->text, text) : NULL;
}

static const char *stand_in_for(const struct fitting *fitting, const char *name)
{
    const char *prefix = draft_format(fitting->draft, "%s = ", name);
    for (char **stand_in = fitting->stand_ins; *stand_in; stand_in++)
        if (g_str_has_prefix(*stand_in, prefix))
            return *stand_in + strlen(prefix);
    return NULL;
}

static const struct relation *relation_named(const struct fitting *fitting, const char *table)
{
    return catalogue_relation(fitting->draft->catalogue, fitting->schema, table);
}

/* What an ALIAS.COLUMN means. `table` is NULL for any other match. */
struct reference {
    char *table, *name;
    const struct attribute *attribute;
};

static struct reference reference_in(const struct fitting *fitting, const GMatchInfo *match)
{
    const char *alias = group(fitting, match, GROUP_OWNER);
    char *table = alias ? g_hash_table_lookup(fitting->tables, alias) : NULL;
    if (!table)
        return (struct reference){0};
    const char *column = group(fitting, match, GROUP_COLUMN);
    g_autofree char *name = g_strjoin(".", table, column, NULL);
    return (struct reference){table, g_string_chunk_insert(fitting->draft->text, name),
                              relation_attribute(relation_named(fitting, table), column)};
}

static void learn_alias(struct fitting *fitting, const GMatchInfo *match)
{
    char *table = group(fitting, match, GROUP_TABLE);
    if (!table)
        return;
    g_hash_table_insert(fitting->tables, group(fitting, match, GROUP_ALIAS), table);
    if (!relation_named(fitting, table))
        g_hash_table_insert(fitting->lacks, table, table);
}

static void learn_lack(struct fitting *fitting, const GMatchInfo *match)
{
    struct reference column = reference_in(fitting, match);
    if (column.table && !column.attribute && !stand_in_for(fitting, column.name) &&
        !g_hash_table_contains(fitting->lacks, column.table))
        g_hash_table_insert(fitting->lacks, column.table, column.name);
}

static void each_match(struct fitting *fitting, const GRegex *pattern, const char *text,
                       void (*learn)(struct fitting *, const GMatchInfo *))
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        learn(fitting, match);
}

/* What the rule cannot do without, or NULL. */
static const char *fatal_lack(const struct fitting *fitting)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, fitting->lacks);
    for (void *table, *lack; g_hash_table_iter_next(&each, &table, &lack);)
        if (!stand_in_for(fitting, table))
            return lack;
    return NULL;
}

static const char *do_without(const struct fitting *fitting, const char *lack, const char *name)
{
    const char *note =
        draft_format(fitting->draft, "This version has no %s, so the rules do without it.", lack);
    draft_note(fitting->draft, strstr(fitting->comments->str, lack) ? NULL : fitting->comments,
               "%s", note);
    return stand_in_for(fitting, name);
}

static gboolean rewrite(const GMatchInfo *match, GString *text, void *context)
{
    const struct fitting *fitting = context;
    const char *table = group(fitting, match, GROUP_TABLE);
    if (table) {
        const char *lack = g_hash_table_lookup(fitting->lacks, table);
        g_string_append_printf(text, "%s %s %s", group(fitting, match, GROUP_KEYWORD),
                               lack ? do_without(fitting, lack, table)
                                    : relation_named(fitting, table)->sql,
                               group(fitting, match, GROUP_ALIAS));
        return false;
    }
    struct reference column = reference_in(fitting, match);
    bool is_of_real_table = column.table && !g_hash_table_contains(fitting->lacks, column.table);
    if (is_of_real_table && column.attribute)
        draft_read(fitting->draft, column.attribute);
    g_autofree char *as_written = g_match_info_fetch(match, 0);
    g_string_append(text, is_of_real_table && !column.attribute
                              ? do_without(fitting, column.name, column.name)
                              : as_written);
    return false;
}

char *preset_fit(struct draft *draft, const char *schema, const char *rule, const char *text,
                 char **stand_ins, GString *comments)
{
    g_autoptr(GRegex) pattern = g_regex_new(PATTERN, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) lacks = g_hash_table_new(g_str_hash, g_str_equal);
    struct fitting fitting = {draft, schema, stand_ins, tables, lacks, comments};
    each_match(&fitting, pattern, text, learn_alias);
    each_match(&fitting, pattern, text, learn_lack);
    const char *lack = fatal_lack(&fitting);
    if (!lack)
        return g_regex_replace_eval(pattern, text, -1, 0, 0, rewrite, &fitting, NULL);
    draft_note(draft, comments, "This version has no %s, so the rule %s is left out.", lack, rule);
    return NULL;
}

char *preset_qualify(const struct catalogue *catalogue, const char *schema, const char *select)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    OWNED(draft) scratch = draft_new(catalogue, notes);
    return preset_fit(scratch, schema, "", select, (char *[]){NULL}, NULL);
}

#include "preset.h"

#include "alertd/core/amount.h"
#include "alertd/ops/ops.h"
#include "preset_fit.h"

#include <string.h>

static const unsigned char built_in[] = {
#include "presets.inc"
};

/* What follows `#: VERB` on each such line. */
static char **directives(const char *text, const char *verb)
{
    g_autofree char *prefix = g_strdup_printf("#: %s ", verb);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, prefix))
            g_strv_builder_add(found, g_strstrip(*line + strlen(prefix)));
    return g_strv_builder_end(found);
}

static char *name_of(const char *preset)
{
    g_auto(GStrv) names = directives(preset, "preset");
    return g_strdup(names[0]);
}

static char **built_in_presets(void)
{
    return g_regex_split_simple("\\n(?=#: preset )", (const char *)built_in, 0, 0);
}

static char *read_file(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        ops_fail(error, FAILURE_USAGE, "%s", failure->message);
        return NULL;
    }
    GString *preset = g_string_new(text);
    g_string_replace(preset, "\uFEFF", "", 0);
    g_string_replace(preset, "\r\n", "\n", 0);
    g_autofree char *name = name_of(preset->str);
    bool is_preset = name && g_utf8_validate(preset->str, -1, NULL);
    if (!is_preset)
        ops_fail(error, FAILURE_USAGE, "%s is no preset, which is UTF-8 with a line #: preset NAME",
                 path);
    return g_string_free(preset, !is_preset);
}

char *preset_load(const char *name, GError **error)
{
    if (strchr(name, '/') || g_str_has_suffix(name, ".conf"))
        return read_file(name, error);
    g_auto(GStrv) presets = built_in_presets();
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **preset = presets; *preset; preset++) {
        g_autofree char *own = name_of(*preset);
        if (g_ascii_strcasecmp(own, name) == 0)
            return g_strdup(*preset);
        g_string_append_printf(names, "%s, ", own);
    }
    ops_fail(error, FAILURE_USAGE, "there is no preset %s; write %sor the path of a file", name,
             names->str);
    return NULL;
}

/* Whether the schema has each TABLE.COLUMN of the list. */
static bool has_all(const struct catalogue *catalogue, const char *schema, const char *list)
{
    g_auto(GStrv) marks = g_regex_split_simple("[\\s,]+", list, 0, 0);
    for (char **mark = marks; *mark; mark++) {
        char *column = *mark;
        const char *table = strsep(&column, ".");
        if (!column || !relation_attribute(catalogue_relation(catalogue, schema, table), column))
            return false;
    }
    return true;
}

/* The first that has the marks of the preset's system, or NULL. */
static const char *schema_of(const struct catalogue *catalogue, const char *preset)
{
    g_auto(GStrv) lists = directives(preset, "known-by");
    const char *schema = NULL;
    for (unsigned i = 0; i < catalogue->relations->len; i++) {
        const struct relation *relation = catalogue->relations->pdata[i];
        if (g_strcmp0(schema, relation->schema_sql) == 0)
            continue;
        schema = relation->schema_sql;
        for (char **list = lists; *list; list++)
            if (has_all(catalogue, schema, *list))
                return schema;
    }
    return NULL;
}

char *preset_recognize(const struct catalogue *catalogue)
{
    g_auto(GStrv) presets = built_in_presets();
    for (char **preset = presets; *preset; preset++)
        if (schema_of(catalogue, *preset))
            return g_strdup(*preset);
    return NULL;
}

/* `#: setting NAME DEFAULT SELECT...` is asked once, here: the tables in which systems keep their
 * settings also hold their secrets, so the daemon's role should not read them. */
static void fill_in_setting(struct draft *draft, const char *schema, char *directive, GString *text,
                            GString *comments)
{
    const char *name = strsep(&directive, " "), *usual = strsep(&directive, " ");
    if (!directive)
        return;
    g_autofree char *select = preset_qualify(draft->catalogue, schema, directive);
    g_autofree char *value = select ? catalogue_ask(draft->catalogue, select) : NULL;
    bool is_set = value && amount_is_valid(value);
    draft_note(draft, comments, "%s is %s, %s.", name, is_set ? value : usual,
               is_set ? "as the system is set now" : "as no such setting could be read");
    g_string_replace(text, draft_format(draft, "<%s>", name), is_set ? value : usual, 0);
}

static void add_paragraph(struct draft *draft, const char *paragraph)
{
    g_autoptr(GRegex) directive = g_regex_new("^#:.*\\n?", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(directive, paragraph, -1, 0, "", 0, NULL);
    draft_add(draft, text);
}

/* `common` has the stand-ins for all rules. Returns whether a rule was added. */
static bool add_fitted(struct draft *draft, const char *schema, const char *common,
                       const char *paragraph)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\[rule\\s+(\\S+?)\\s*\\]", paragraph, G_REGEX_MULTILINE, 0);
    if (g_strv_length(parts) < 3) {
        add_paragraph(draft, paragraph);
        return false;
    }
    g_auto(GStrv) stand_ins =
        directives(draft_format(draft, "%s\n%s", paragraph, common), "without");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *fitted = preset_fit(draft, schema, parts[1], paragraph, stand_ins, text);
    add_paragraph(draft, g_string_append(text, fitted ? fitted : "")->str);
    return fitted != NULL;
}

bool preset_apply(struct draft *draft, const char *preset, GError **error)
{
    g_autofree char *name = name_of(preset);
    const char *found_in = schema_of(draft->catalogue, preset);
    const char *schema = found_in ? found_in : "public";
    g_autoptr(GString) text = g_string_new(preset);
    g_autoptr(GString) comments = g_string_new(NULL);
    draft_note(draft, comments, "%s the tables of %s in the schema %s.",
               found_in ? "Found" : "Looking for", name, schema);
    g_auto(GStrv) settings = directives(preset, "setting");
    for (char **setting = settings; *setting; setting++)
        fill_in_setting(draft, schema, *setting, text, comments);
    g_auto(GStrv) notes = directives(preset, "note");
    for (char **note = notes; *note; note++)
        draft_note(draft, comments, "%s", *note);
    draft_add(draft, comments->str);

    g_auto(GStrv) paragraphs = g_regex_split_simple("\\n\\s*\\n(?=[#[])", text->str, 0, 0);
    bool has_rule = false;
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        has_rule |= add_fitted(draft, schema, paragraphs[0], *paragraph);
    return has_rule ||
           ops_fail(error, FAILURE_REFUSED, "no rule of the preset %s fits this database", name);
}

/* The manual and the shipped sample agree with the table of keys. */
#include "../../src/config/keys.h"
#include "alertd/sender/types.h"
#include "config_text.h"

static char *manual, *sample;

/* `type` is NULL for a key of the kind itself. */
static bool heading_covers(const char *heading, enum kind kind, const struct channel_type *type)
{
    g_autofree char *header = g_strconcat("[", section_kinds[kind].name, NULL);
    return strstr(heading, header) ||
           (type && (strstr(heading, type->name) ||
                     (type->medium == MEDIUM_SMS && strstr(heading, "SMS")) ||
                     (type->medium == MEDIUM_CHAT && strstr(heading, "Chat"))));
}

static bool has_code(const char *text, const char *word)
{
    g_autofree char *code = g_strconcat("`", word, "`", NULL);
    return strstr(text, code) != NULL;
}

static char *term_of(const struct key *key)
{
    GString *term = g_string_new(key->name);
    g_string_replace(term, "*", strchr("lh", *key->name) ? "NAME" : "CHANNEL", 1);
    return g_string_free(term, false);
}

/* A number or a duration; which of the two, the manual's own unit tells. */
static bool has_bound(const char *text, int64_t bound)
{
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, bound);
    return has_code(text, number) || has_code(text, clock_format_length(bound).text);
}

/* `cells` are empty, the key, the default and the meaning. */
static bool row_describes(const char *row, const struct key *key)
{
    g_auto(GStrv) cells = g_strsplit(row, "|", 4);
    g_autofree char *term = term_of(key);
    if (*row != '|' || !has_code(cells[1], term))
        return false;
    for (const char *const *word = key->words; word && *word; word++)
        if (!has_code(row, *word))
            return false;
    return (!key->preset || has_code(cells[2], key->preset)) &&
           !(key->traits & REQUIRED) == !strstr(cells[2], "required") &&
           !(key->traits & FROM_FILE) == !strstr(cells[3], "takes `_file`") &&
           (!key->most || (has_bound(cells[3], key->least) && has_bound(cells[3], key->most)));
}

static void check_described(const struct key *keys, enum kind kind, const struct channel_type *type)
{
    g_auto(GStrv) lines = g_strsplit(manual, "\n", -1);
    for (const struct key *key = keys; key->name; key++) {
        bool is_described = false;
        const char *heading = "";
        for (char **line = lines; *line && !is_described; line++) {
            if (**line == '#')
                heading = *line;
            is_described = heading_covers(heading, kind, type) && row_describes(*line, key);
        }
        if (!is_described)
            fail_msg("no row of the manual matches %s of %s", key->name,
                     type ? type->name : section_kinds[kind].name);
    }
}

static void the_manual_has_every_key_with_its_default_and_bounds(void **state G_GNUC_UNUSED)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        check_described(section_kinds[kind].keys, kind, NULL);
    for (const struct channel_type *const *type = channel_types; *type; type++)
        check_described((*type)->keys, KIND_CHANNEL, *type);
}

static bool is_key(char *name)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (key_resolve(name, section_kinds[kind].keys))
            return true;
    return key_resolve_in_any_type(name, channel_types) != NULL;
}

static void the_manual_has_no_other_keys(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) lines = g_strsplit(manual, "\n", -1);
    bool is_in_table = false;
    for (char **line = lines; *line; line++) {
        is_in_table = g_str_has_prefix(*line, "| Key |") || (is_in_table && **line == '|');
        if (!is_in_table)
            continue;
        *strchr(*line + 1, '|') = '\0';
        g_auto(GStrv) pieces = g_strsplit(*line, "`", -1);
        for (unsigned i = 1; i < g_strv_length(pieces); i += 2)
            if (!is_key(pieces[i]))
                fail_msg("the manual has the unknown key %s", pieces[i]);
    }
}

static void the_manuals_example_loads(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) pieces = g_strsplit(manual, "```", 3);
    OWNED(config) config = load(pieces[1] + strlen("ini"));
    assert_int_equal(config->rules->channel_count, 2);
}

static void the_sample_loads_only_once_uncommented(void **state G_GNUC_UNUSED)
{
    check_problem(sample, "a.conf:1: nothing is set up yet; fill in");
    g_autoptr(GRegex) mark = g_regex_new("^#(?! \\w)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(mark, sample, -1, 0, "", 0, NULL);
    OWNED(config) config = load(text);
    assert_int_equal(config->rules->channel_count, 2);
    for (size_t i = 0; i < config->channel_count; i++)
        assert_non_null(strstr(config->channels[i].url, ".example.com"));
}

int main(void)
{
    if (!g_file_get_contents("docs/configuration.md", &manual, NULL, NULL) ||
        !g_file_get_contents("etc/alertd.conf", &sample, NULL, NULL))
        g_error("run this from the top of the source");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_has_every_key_with_its_default_and_bounds),
        cmocka_unit_test(the_manual_has_no_other_keys),
        cmocka_unit_test(the_manuals_example_loads),
        cmocka_unit_test(the_sample_loads_only_once_uncommented),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}

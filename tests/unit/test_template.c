#include "alertd/core/template.h"

#include "checks.h"

#include <jansson.h>

/* `context` is the value of v. */
static bool find(const void *context, const char *name, const char **value)
{
    const char *const row[][2] = {
        {"v", context},     {"balance", "-2.675"}, {"digits", "1"},
        {"name", "Ann"},    {"null", NULL},        {"empty", ""},
        {"event.a.b", "7"}, {"姓名", "李安"},      {"locale", "de_DE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(row); i++) {
        if (strcmp(row[i][0], name) == 0) {
            *value = row[i][1];
            return true;
        }
    }
    return false;
}

static char *render(const char *text, const char *value, enum escape escape, GError **error)
{
    OWNED(template) template = template_parse(text, NULL, NULL);
    assert_non_null(template);
    return template_render(template, &(struct variables){.find = find, .context = value}, escape,
                           error);
}

static void variables_and_filters_render(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"", ""},
        {"a { b }} c", "a { b }} c"},
        {"{{name}}{{ name }}{{\u00a0姓名\n}}", "AnnAnn李安"},
        {"[{{null}}] {{event.a.b}}", "[] 7"},
        {"{{balance|round 2}} {{ balance | ROUND digits }}", "-2.68 -2.7"},
        {"{{balance | round null}}[{{null | round 2}}]", "-2.675[]"},
        {"{{name | default \"x\"}} {{null | default 'x'}} {{empty | default “x”}}", "Ann x x"},
        {"{{absent | default \"a \\\"}}|\\\\\"}}", "a \"}}|\\"},
        {"{{absent | default null | default name}}", "Ann"},
        {"{{null | default 0 | round 2}} {{absent | round 2 | default \"n/a\"}}", "0.00 n/a"},
        {"{{\"{{\"}}name}}", "{{name}}"},
        {"{{v}}", "{{name}}"},
        {"{{balance | money \"EUR\"}} {{\"1e3\" | money null}}", "-2,68 € 1.000"},
        {"{{null | money \"EUR\" | default \"-\"}} {{\"-Infinity\" | round 2 | money \"$\"}}",
         "- -Infinity"},
        {"{{\"+44 (77) ００\" | digits}}[{{null | digits}}]", "447700[]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], render(cases[i][0], "{{name}}", ESCAPE_NONE, NULL), cases[i][1]);
}

static void mistakes_are_named_with_their_line(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"{{name", "expected }} or | after name"},
        {"{{name}\n\n{{name}}", "expected }}"},
        {"{{first name}}", "after first"},
        {"{{}}", "a name after {{"},
        {"{{#if name}}", "a name after {{"},
        {"{{1}}", "a name after {{"},
        {"{{{name}}}", "three braces"},
        {"{{name |}}", "default or round"},
        {"{{name | upper}}",
         "unknown filter upper; the filters are money, date, digits, default and round"},
        {"{{balance | round}}", "round 2"},
        {"{{balance | round(2)}}", "round 2"},
        {"{{balance | round -1}}", "0 to 30"},
        {"{{balance | round 31}}", "0 to 30"},
        {"{{name | default \"x}}", "closing quote"},
        {"caf\xe9", "UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("one\n{{\nname}}\n", cases[i][0], NULL);
        GError *error = NULL;
        unsigned line = 0;
        OWNED(template) template = template_parse(text, &line, &error);
        check_refusal(text, template, &error, cases[i][1]);
        assert_int_equal(line, 3);
    }
}

static void every_use_of_a_variable_is_listed(void **state G_GNUC_UNUSED)
{
    OWNED(template) template =
        template_parse("{{a}}\n{{b | round c | default d | default e}} {{\"f\"}}", NULL, NULL);
    GString *list = g_string_new(NULL);
    const struct template_variable *use;
    for (size_t i = 0; (use = template_variable(template, i)); i++)
        g_string_append_printf(list, "%s%s:%u ", use->name, use->has_default ? "?" : "", use->line);
    check_text("uses", g_string_free(list, FALSE), "a:0 b?:1 c:1 d?:1 e:1 ");
}

static void nothing_renders_with_a_hole(void **state G_GNUC_UNUSED)
{
    g_autofree char *large = repeat("x", TEMPLATE_MAX_OUTPUT / 2 + 1);
    const char *cases[][2] = {
        {"{{absent}}", "no variable absent"},
        {"{{absent | round 2}}", "no variable absent"},
        {"{{null | default absent}}", "no variable absent"},
        {"{{balance | round absent | default 0}}", "no variable absent"},
        {"{{name | round 2}}", "cannot round name"},
        {"{{name | money \"EUR\"}}", "cannot write name as money"},
        {"{{balance | money absent | default 0}}", "no variable absent"},
        {"{{balance | round name}}", "name: round takes"},
        {"\"\\{{name}}\"", "backslash"},
        {"{{v}}{{v}}", "longer than 2 MiB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_autofree char *text = render(cases[i][0], large, ESCAPE_JSON, &error);
        check_refusal(cases[i][0], text, &error, cases[i][1]);
    }
}

static void values_are_escaped_and_the_template_is_not(void **state G_GNUC_UNUSED)
{
    const char *value = "<a&'\"\\\r\n\x01é\xff";
    const char *expected[] = {
        [ESCAPE_NONE] = "&\"<a&'\"\\\r\n\x01é\uFFFD",
        [ESCAPE_HEADER] = "&\"<a&'\"\\   é\uFFFD",
        [ESCAPE_HTML] = "&\"&lt;a&amp;&#39;&quot;\\\r\n\x01é\uFFFD",
        [ESCAPE_JSON] = "&\"<a&'\\\"\\\\\\r\\n\\u0001é\uFFFD",
        [ESCAPE_URL] = "&\"%3Ca%26%27%22%5C%0D%0A%01%C3%A9%EF%BF%BD",
    };
    for (enum escape escape = ESCAPE_NONE; escape <= ESCAPE_URL; escape++)
        check_text(value, render("&\"{{v}}", value, escape, NULL), expected[escape]);
}

static void outside_a_json_string_a_value_is_one_value(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"-4.50", "-4.50"}, {"true", "true"},   {NULL, "null"},
        {"", "\"\""},       {"007", "\"007\""}, {"+4477", "\"+4477\""},
        {"[1]", "\"[1]\""}, {"{}", "\"{}\""},   {"1,\"c\":2", "\"1,\\\"c\\\":2\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *expected = g_strdup_printf("{\"a\\\"\":{\"b\":%s}}", cases[i][1]);
        check_text(cases[i][0], render("{\"a\\\"\":{\"b\":{{v}}}}", cases[i][0], ESCAPE_JSON, NULL),
                   expected);
    }
}

static enum value_kind all_json(const void *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
    return VALUE_JSON;
}

static void only_json_and_the_operator_make_objects(void **state G_GNUC_UNUSED)
{
    OWNED(template) template =
        template_parse("[{{v}},\"{{v}}\",{{null | default \"[]\"}}]", NULL, NULL);
    struct variables variables = {.find = find, .kind_of = all_json, .context = "{\"a\":1}"};
    check_text("json", template_render(template, &variables, ESCAPE_JSON, NULL),
               "[{\"a\":1},\"{\\\"a\\\":1}\",[]]");
}

static void a_value_is_never_a_step_in_a_path(void **state G_GNUC_UNUSED)
{
    const char *refused[][2] = {
        {"http://h/users/{{v}}/alert", ".."}, {"http://h/users/{{v}}", "."},
        {"http://h/a/{{v}}?b", ".."},         {"http://h/a/{{v}}{{v}}/b", "."},
        {"http://h/a/{{v}}./b", "."},         {"http://h/a/.{{v}}./b", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        GError *error = NULL;
        g_autofree char *url = render(refused[i][0], refused[i][1], ESCAPE_URL, &error);
        check_refusal(refused[i][0], url, &error, "{{v}} is only dots");
    }
    const char *kept[][3] = {
        {"http://h/../{{v}}/b", "../..", "http://h/../..%2F../b"},
        {"http://h/{{v}}x/b?c=/{{v}}", "..", "http://h/..x/b?c=/.."},
        {"a=/{{v}}", "..", "a=/.."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        check_text(kept[i][0], render(kept[i][0], kept[i][1], ESCAPE_URL, NULL), kept[i][2]);
}

static void a_value_is_no_markup_in_a_chat(void **state G_GNUC_UNUSED)
{
    check_text("entities", render("<!here> {{v}}", "<!channel> & O'Lee", ESCAPE_ENTITIES, NULL),
               "<!here> &lt;!channel&gt; &amp; O'Lee");
    check_text("tags", render("{{v}}", "<at user_id=\"all\">", ESCAPE_TAGS, NULL),
               "＜at user_id=\"all\">");
    const char *markdown[][2] = {
        {"[a](b) *c* <@&1>", "\\[a\\](b) \\*c\\* \\<@&1\\>"},
        {"# a\n - b\n-4.50 #1", "\\# a\n \\- b\n-4.50 #1"},
        {"@everyone a@b", "@\u200beveryone a@b"},
        {"https://example.com/a_b?c=~", "https://example.com/a_b?c=~"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(markdown); i++)
        check_text(markdown[i][0], render("{{v}}", markdown[i][0], ESCAPE_MARKDOWN, NULL),
                   markdown[i][1]);
}

static void any_value_survives_json_and_urls(void **state G_GNUC_UNUSED)
{
    const char *const pieces[] = {"\"", "\\",   "{{name}}", "{", "}", "[", "]",  ",", ":", "1",
                                  "\n", "\x1b", "%",        "&", "+", " ", "余", "😀", "u", "true"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        g_autofree char *value = jumble(dice, pieces, G_N_ELEMENTS(pieces), 8);
        g_autofree char *body = render("[\"{{v}}\", {{v}}]", value, ESCAPE_JSON, NULL);
        json_t *array = json_loads(body, 0, NULL);
        assert_int_equal(json_array_size(array), 2);
        assert_string_equal(json_string_value(json_array_get(array, 0)), value);
        json_decref(array);

        g_autofree char *url = render("{{v}}", value, ESCAPE_URL, NULL);
        assert_int_equal(strspn(url, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%"), strlen(url));
        check_text(value, g_uri_unescape_string(url, NULL), value);
        check_text(value, render("{{v}}", value, ESCAPE_NONE, NULL), value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_and_filters_render),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(every_use_of_a_variable_is_listed),
        cmocka_unit_test(nothing_renders_with_a_hole),
        cmocka_unit_test(values_are_escaped_and_the_template_is_not),
        cmocka_unit_test(outside_a_json_string_a_value_is_one_value),
        cmocka_unit_test(only_json_and_the_operator_make_objects),
        cmocka_unit_test(a_value_is_never_a_step_in_a_path),
        cmocka_unit_test(a_value_is_no_markup_in_a_chat),
        cmocka_unit_test(any_value_survives_json_and_urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

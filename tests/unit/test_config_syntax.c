#include "alertd/sender/types.h"
#include "config_text.h"

static const char clean[] = "[postgres]\n"
                            "url = dbname=billing\n"
                            "password = a b\n"
                            "[rule low]\n"
                            "query = SELECT 1\n"
                            "  FROM t\n"
                            "interval = 90s\n"
                            "channels = mail, sms\n" MAIL SMS;

static void reads_the_file_however_it_is_saved(void **state G_GNUC_UNUSED)
{
    static const char *const changes[][2] = {
        {"\n", "\r\n"},
        {"\n", " \t\n"},
        {"\n", "\n\t"},
        {"\n", "\n# remark\n; remark\n"},
        {"[postgres]", "\xEF\xBB\xBF[postgres]"},
        {"[rule low]", "\xEF\xBB\xBF[ RULE  \"low\" ] # remark"},
        {" = ", "="},
        {" = ", "\t=\t"},
        {" = ", "\u00A0=\u00A0"},
        {"  FROM", "\tFROM"},
        {"  FROM", "\u00A0\u00A0FROM"},
        {"query = ", "query =\n\n  "},
        {"interval = 90s", "Interval = 1 MIN 30 sec ; remark"},
        {"90s", "'1m30s' # remark"},
        {"90s", "“９０s”"},
        {"90s", "90s\n    # remark"},
        {"a b", "\"a b\""},
        {"mail, sms", "\"mail, sms\""},
        {"mail, sms", "'Mail', 'SMS',"},
        {"mail, sms", "mail # first\n  sms, MAIL"},
        {"sms.example\n", "sms.example"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) text = g_string_new(clean);
        assert_true(g_string_replace(text, changes[i][0], changes[i][1], 0));
        OWNED(config) config = load(text->str);
        const struct rule *rule = config_rule(config, "low");
        check_text(text->str,
                   g_strdup_printf("%s|%s|%ld|%zu|%s", config->postgres.password, rule->query,
                                   (long)rule->interval, rule->channel_count,
                                   rule->channels[1].channel->url),
                   "a b|SELECT 1\nFROM t|90000|2|https://sms.example");
    }
}

static void refuses_other_encodings_with_the_line(void **state G_GNUC_UNUSED)
{
    static const char *const wide[] = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"};
    for (size_t i = 0; i < G_N_ELEMENTS(wide); i++) {
        gsize length;
        g_autofree char *bytes = g_convert(clean, -1, wide[i], "UTF-8", NULL, &length, NULL);
        check_text(wide[i], problems_of(bytes, (gssize)length),
                   "a.conf:1: the file is not UTF-8; save as UTF-8, with LF or CRLF");
    }
    check_problem(LEDGER "# caf\xE9\n", "a.conf:3: the file is not UTF-8");
    check_problem("[postgres]\rurl = x\r", "a.conf:1: the file has a line that ends in a bare CR");
}

static void keeps_free_text_as_written(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"a #b ;c", "a #b ;c"},
        {"#a", "#a"},
        {"\"a\" or \"b\"", "\"a\" or \"b\""},
        {"'it's'", "it's"},
        {"\" a \"", " a "},
        {"\"\"a\"\"", "\"a\""},
        {"\"a", "\"a"},
        {"\"", "\""},
        {"\"“a”\"", "“a”"},
        {"a=${b}\\n", "a=${b}\\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(LEDGER "password = ", cases[i][0], NULL);
        OWNED(config) config = load(text);
        assert_string_equal(config->postgres.password, cases[i][1]);
    }
    OWNED(config) config = load("[postgres]\nurl = password='a #b' user=c # remark\n"
                                "[template t]\ntext = Hi,\n\n    # one\n      two\n\n\nsms = x");
    assert_string_equal(config->postgres.url, "password='a #b' user=c");
    check_wording(config->wordings[0].parts[PART_TEXT], "Hi,\n\n# one\n  two");
}

static void names_the_cause_of_a_bad_line(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"", "a.conf:1: nothing is set up yet"},
        {"log = stderr\n" LEDGER, "a.conf:1: this is outside any section"},
        {LEDGER "password: hunter2", "a.conf:3: this is no setting"},
        {LEDGER "password: hunter2=", "a.conf:3: this is no setting"},
        {LEDGER "hunter2==", "a.conf:3: this is no setting"},
        {LEDGER "password = “hunter2”", "a.conf:3: password is in curly quotes"},
        {LEDGER "password =", "a.conf:3: password is empty"},
        {LEDGER "  password = hunter2", "a.conf:3: this line is indented deeper than url"},
        {LEDGER RULE "  channels=x", "a.conf:5: this line is indented deeper than query"},
        {LEDGER "[template t]\ntext = a\n sms = it's", "a.conf:5: this line is indented deeper"},
        {LEDGER SMS "body = a\n header.Key_file = b", "a.conf:7: this line is indented deeper"},
        {LEDGER "[redis\nurl = x", "a.conf:3: the header is not closed"},
        {LEDGER "[redis] password = hunter2", "a.conf:3: there is text behind the header"},
        {LEDGER "[chanel a]\nx = 1", "a.conf:3: unknown section chanel; did you mean channel?"},
        {LEDGER "[]", "a.conf:3: unknown section; write"},
        {LEDGER "[redis main]", "a.conf:3: redis takes no name"},
        {LEDGER "[rule]", "a.conf:3: the rule has no name"},
        {LEDGER "[rule a:b]", "a.conf:3: the rule has no usable name"},
        {LEDGER "[rule low balance]", "a.conf:3: the rule has no usable name"},
        {LEDGER "[template .]", "a.conf:3: the template has no usable name"},
        {LEDGER "[template t 中文]", "a.conf:3: the locale cannot be read"},
        {LEDGER "[Postgres]", "a.conf:3: [postgres] repeats line 1"},
        {LEDGER "[template t zh_CN]\n[template T zh-cn]", "a.conf:4: [template T zh-cn] repeats"},
        {LEDGER "URL = x", "a.conf:3: URL repeats url of line 2"},
        {LEDGER "password = a\npassword_file = b", "a.conf:4: password_file repeats password"},
        {LEDGER "[redis]\nulr = x", "a.conf:4: unknown key ulr; did you mean url?"},
        {LEDGER "pasword_file = x",
         "a.conf:3: unknown key pasword_file; did you mean password_file?"},
        {LEDGER RULE "levl.a = 1", "a.conf:5: unknown key levl.a; did you mean level.a?"},
        {LEDGER MAIL "username = x", "a.conf:7: unknown key username; did you mean user?"},
        {LEDGER MAIL "auth_token = hunter2", "a.conf:7: type smtp has no key auth_token"},
        {LEDGER "interval = 1s", "a.conf:3: [postgres] has no key interval; it belongs in [rule]"},
        {LEDGER "colour = red", "a.conf:3: unknown key colour; man alertd.conf"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_problem(cases[i][0], cases[i][1]);
}

static void reads_values_from_files(void **state G_GNUC_UNUSED)
{
    save("secret", "\xEF\xBB\xBF\"a\" #b\r\n", -1);
    save("query.sql", "SELECT\r\n  1\r\n\r\n", -1);
    g_setenv("CREDENTIALS_DIRECTORY", folder, true);
    save("a.conf",
         LEDGER "password_file = secret # remark\n[rule r]\nquery_file = query.sql\n"
                "[redis]\npassword_file = $CREDENTIALS_DIRECTORY/secret\n[daemon]\nlog = a.log",
         -1);
    g_autofree char *path = g_build_filename(folder, "a.conf", NULL);
    assert_int_equal(g_chdir("/"), 0);
    OWNED(config) config = config_load(path, channel_types, NULL);
    assert_int_equal(g_chdir(folder), 0);
    assert_string_equal(config->postgres.password, "\"a\" #b");
    assert_string_equal(config->redis.password, "\"a\" #b");
    assert_string_equal(config->rules[0].query, "SELECT\n  1\n");
    check_text("query", g_build_filename(folder, "query.sql", NULL),
               config->rules[0].query_place.file);
    check_text("log", g_build_filename(folder, "a.log", NULL), config->log.destination);

    g_unsetenv("CREDENTIALS_DIRECTORY");
    save("empty", "\n", -1);
    check_problem(LEDGER "password_file = $CREDENTIALS_DIRECTORY/a",
                  "a.conf:3: password_file needs $");
    check_problem(LEDGER "password_file = hunter2", "a.conf:3: password_file names a file in /");
    check_problem(LEDGER "password_file = empty", "a.conf:3: password_file names /");
    check_problem(LEDGER "password_file = query.sql", "a.conf:3: password_file names /");
}

static void places_an_error_inside_a_template(void **state G_GNUC_UNUSED)
{
    check_problem(LEDGER "[template t]\ntext =\n  a\n\n# remark\n  {{b | c}}\n  d",
                  "a.conf:8: text: unknown filter c");
    save("t.html", "a\r\nb\r\n{{c", -1);
    g_autofree char *start = g_strconcat(folder, "/t.html:3: html_file: ", NULL);
    check_problem(LEDGER "[template t]\nhtml_file = t.html", start);
}

static void shows_every_problem_in_order(void **state G_GNUC_UNUSED)
{
    check_text("three", problems_of(RULE "channels = fax\nnonsense\n[postgres]\n", -1),
               "a.conf:3: channels names the unknown channel fax; add [channel fax]\n"
               "a.conf:4: this is no setting; write KEY = VALUE, or indent the line to continue a "
               "value\n"
               "a.conf:5: [postgres] has no url; add url = postgresql://USER@HOST/DATABASE");
    g_autofree char *noise = repeat("x\n", 250);
    g_autofree char *text = g_strconcat(LEDGER, noise, NULL);
    g_autofree char *message = problems_of(text, -1);
    assert_true(g_str_has_suffix(message, "\na.conf: and 50 more"));
}

static void holds_to_its_limits(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(LEDGER "password = ");
    while (text->len < (size_t)1024 * 1024)
        g_string_append_c(text, 'x');
    config_free(load(text->str));
    g_string_append_c(text, 'x');
    check_problem(text->str, "a.conf: the file is too large");

    save("big", text->str + strlen(LEDGER), -1);
    g_string_assign(text, LEDGER);
    for (int i = 0; i < 18; i++)
        g_string_append_printf(text, "[rule r%d]\nquery_file = big\n", i);
    check_problem(text->str, "a.conf:38: query_file is one file too many");

    g_autoptr(GError) error = NULL;
    check_refusal("a folder", config_load(folder, channel_types, &error), &error, "cannot be read");
    check_refusal("absent", config_load("absent", channel_types, &error), &error,
                  "absent: the file cannot be read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_file_however_it_is_saved),
        cmocka_unit_test(refuses_other_encodings_with_the_line),
        cmocka_unit_test(keeps_free_text_as_written),
        cmocka_unit_test(names_the_cause_of_a_bad_line),
        cmocka_unit_test(reads_values_from_files),
        cmocka_unit_test(places_an_error_inside_a_template),
        cmocka_unit_test(shows_every_problem_in_order),
        cmocka_unit_test(holds_to_its_limits),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}

#include "unit.h"

#include "../../src/base/log_line.h"

#include <jansson.h>
#include <string.h>

#define NOON ((wall_time)1767614400012)
#define HEAD "time=2026-01-05T12:00:00.012Z level=info event=e"
#define LINE(format, ...)                                                                          \
    log_line_format((format), NOON, LEVEL_INFO, "e", (const struct log_field[]){__VA_ARGS__, {0}})

static json_t *parse(const GString *line)
{
    assert_true(line->len <= LOG_LINE_MAX);
    assert_ptr_equal(strchr(line->str, '\n'), line->str + line->len - 1);
    json_t *object = json_loads(line->str, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(object);
    return object;
}

static void both_formats_carry_the_same_fields(void **state G_GNUC_UNUSED)
{
    const struct log_field fields[] = {TEXT("id", "42"), TEXT("gone", NULL), NUMBER("n", -7), {0}};
    g_autoptr(GString) logfmt = log_line_format(FORMAT_LOGFMT, NOON, LEVEL_INFO, "e", fields);
    g_autoptr(GString) json = log_line_format(FORMAT_JSON, NOON, LEVEL_WARN, "e", fields);
    assert_string_equal(logfmt->str, HEAD " id=42 n=-7\n");
    assert_string_equal(json->str, "{\"time\":\"2026-01-05T12:00:00.012Z\",\"level\":\"warn\","
                                   "\"event\":\"e\",\"id\":\"42\",\"n\":-7}\n");
}

static void values_stay_text(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"+44***0123", "+44***0123"},
        {"", "\"\""},
        {"a b", "\"a b\""},
        {"a=b", "\"a=b\""},
        {"\"\\", "\"\\\"\\\\\""},
        {"a\r\n\tb", "\"a\\r\\n\\tb\""},
        {"\x1b[2J\x7f", "\"\\u001b[2J\\u007f\""},
        {"\xc2\x85\xc2\x9b", "\"\\u0085\\u009b\""},
        {"\u2028\u2029", "\"\\u2028\\u2029\""},
        {"余额 é", "\"余额 é\""},
        {"\xff\xc0\x8a", "\"\\\\xff\\\\xc0\\\\x8a\""},
        {"\xed\xa0\x80", "\"\\\\xed\\\\xa0\\\\x80\""},
        {"a\xe4\xbd", "\"a\\\\xe4\\\\xbd\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) line = LINE(FORMAT_LOGFMT, TEXT("v", cases[i][0]));
        g_autofree char *expected = g_strdup_printf(HEAD " v=%s\n", cases[i][1]);
        assert_string_equal(line->str, expected);
    }
}

static void any_bytes_give_valid_json(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        char text[8] = "";
        for (size_t i = 0; i < sizeof text - 1; i++)
            text[i] = (char)g_rand_int_range(random, 1, round % 2 ? 256 : 128);
        g_autoptr(GString) line = LINE(FORMAT_JSON, TEXT("v", text));
        json_auto_t *object = parse(line);
        if (g_utf8_validate(text, -1, NULL))
            assert_string_equal(json_string_value(json_object_get(object, "v")), text);
    }
}

static void only_a_value_past_the_limit_is_cut(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(LOG_VALUE_MAX + 1, 'x');
    g_autoptr(GString) line = LINE(FORMAT_JSON, TEXT("fits", text + 1));
    assert_true(g_str_has_suffix(line->str, "xx\"}\n"));
    g_autoptr(GString) cut = LINE(FORMAT_JSON, TEXT("over", text));
    assert_true(g_str_has_suffix(cut->str, "xx...\"}\n"));
    assert_int_equal(cut->len, line->len);
}

static void long_values_push_no_field_out(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 10000; i++)
        g_string_append(text, "余\x01\"");
    for (size_t shift = 0; shift < 5; shift++) {
        const char *value = text->str + shift;
        g_autoptr(GString) line = LINE(FORMAT_JSON, TEXT("a", value), TEXT("b", value),
                                       TEXT("c", value), TEXT("status", "sent"), NUMBER("n", 1));
        json_auto_t *object = parse(line);
        assert_int_equal(json_object_size(object), 8);
        assert_true(g_str_has_suffix(json_string_value(json_object_get(object, "c")), "..."));
        assert_string_equal(json_string_value(json_object_get(object, "status")), "sent");
    }
}

static void a_line_is_bounded_however_many_fields_it_has(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(500, 'x');
    struct log_field fields[300] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields) - 1; i++)
        fields[i] = TEXT("name", text);
    g_autoptr(GString) line = log_line_format(FORMAT_LOGFMT, NOON, LEVEL_INFO, "e", fields);
    assert_in_range(line->len, LOG_LINE_MAX / 2, LOG_LINE_MAX);
}

static void terminal_text_keeps_quotes_and_loses_orders(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    log_append_printable(out, "\"é\" \\ \x1b]0;x\a\n\xff");
    g_autofree char *override = g_ucs4_to_utf8(&(gunichar){0x202e}, 1, NULL, NULL, NULL);
    log_append_printable(out, override);
    assert_string_equal(out->str, "\"é\" \\ \\u001b]0;x\\u0007\\n\\xff\\u202e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_formats_carry_the_same_fields),
        cmocka_unit_test(values_stay_text),
        cmocka_unit_test(any_bytes_give_valid_json),
        cmocka_unit_test(only_a_value_past_the_limit_is_cut),
        cmocka_unit_test(long_values_push_no_field_out),
        cmocka_unit_test(a_line_is_bounded_however_many_fields_it_has),
        cmocka_unit_test(terminal_text_keeps_quotes_and_loses_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

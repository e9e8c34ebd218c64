/* What alertd stores in Redis. */
#include "unit.h"

#include "../../src/store/redis/dead_entry.h"
#include "../../src/store/redis/key_value.h"
#include "alertd/core/document.h"

#include <jansson.h>
#include <string.h>

#define NOON ((wall_time)1767614400012)

static void sent_values_keep_their_stored_form(void **state G_GNUC_UNUSED)
{
    static const struct {
        struct cooldown_key key;
        const char *value;
    } cases[] = {
        {{.sent_at = NOON, .cooldown = 48 * HOUR}, "alertd sent 1767614400012 172800000"},
        {{.sent_at = NOON, .cooldown = FOREVER, .level = "empty"},
         "alertd sent 1767614400012 never empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *value = key_value_sent(&cases[i].key, "5e1f");
        g_autofree char *tagged = g_strconcat(cases[i].value, " @5e1f", NULL);
        assert_string_equal(value, tagged);
        struct cooldown_key read = {.level = "left over"};
        assert_null(key_value_parse(cases[i].value, &read));
        assert_int_equal(read.state, KEY_SENT);
        assert_string_equal(read.level, cases[i].key.level);
        read = (struct cooldown_key){.level = "left over"};
        assert_string_equal(key_value_parse(value, &read), "5e1f");
        assert_int_equal(read.state, KEY_SENT);
        assert_int_equal(read.sent_at, NOON);
        assert_int_equal(read.cooldown, cases[i].key.cooldown);
        assert_string_equal(read.level, cases[i].key.level);
    }
}

static enum key_state state_of(const char *value)
{
    struct cooldown_key key = {.cooldown = HOUR};
    key_value_parse(value, &key);
    assert_int_equal(key.cooldown, HOUR);
    return key.state;
}

static void a_value_without_our_mark_is_foreign(void **state G_GNUC_UNUSED)
{
    static const char *const values[] = {"", "1", "sent", "alertd", "alertdx sent 1 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        assert_int_equal(state_of(values[i]), KEY_FOREIGN);
}

static void our_other_values_are_left_to_the_ledger(void **state G_GNUC_UNUSED)
{
    g_autofree char *pending = key_value_pending(&(struct cooldown_key){.delivery = "8h2k"});
    assert_string_equal(pending, "alertd pending 8h2k");
    g_autofree char *long_level = g_strdup_printf("alertd sent 1 1 %0*d", CONFIG_NAME_MAX + 1, 0);
    const char *const values[] = {
        pending,
        long_level,
        "alertd ",
        "alertd sent 1",
        "alertd sent -1 1",
        "alertd sent 1 1x",
        "alertd sent 1 1 @",
        "alertd later 1",
        "alertd sent 99999999999999999999 1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        assert_int_equal(state_of(values[i]), KEY_PENDING);
}

static void a_key_lives_for_what_is_left(void **state G_GNUC_UNUSED)
{
    assert_int_equal(key_lifetime(48 * HOUR, NOON, NOON + HOUR), 47 * HOUR);
    assert_int_equal(key_lifetime(HOUR, NOON, NOON + DAY), 0);
    assert_int_equal(key_lifetime(FOREVER, NOON, NOON + 400 * DAY), 30 * DAY);
}

static char *entry_for(const char *text, size_t length)
{
    g_autofree char *copy = g_memdup2(text, length + 1);
    char reason[] = "bad \xff";
    return dead_entry_format(
        &(struct queued_event){.text = copy, .length = length, .dead_reason = reason}, NOON);
}

static void a_dead_event_keeps_its_bytes(void **state G_GNUC_UNUSED)
{
    g_autofree char *plain = entry_for("{\"é\"", 5);
    assert_string_equal(plain, "{\"time\":\"2026-01-05T12:00:00.012Z\",\"reason\":\"bad \uFFFD\","
                               "\"event\":\"{\\\"é\\\"\"}");
    g_autofree char *binary = entry_for("a\0\xe9", 3);
    assert_true(g_str_has_suffix(binary, "\"event\":\"a\uFFFD\uFFFD\",\"event_base64\":\"YQDp\"}"));
}

static void only_an_oversized_event_is_truncated(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(DOCUMENT_MAX_BYTES + 1, 'x');
    for (size_t excess = 0; excess <= 1; excess++) {
        g_autofree char *entry = entry_for(text, DOCUMENT_MAX_BYTES + excess);
        json_auto_t *object = json_loads(entry, 0, NULL);
        assert_int_equal(json_is_true(json_object_get(object, "truncated")), excess);
        assert_int_equal(json_string_length(json_object_get(object, "event")),
                         excess ? 4096 : DOCUMENT_MAX_BYTES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sent_values_keep_their_stored_form),
        cmocka_unit_test(a_value_without_our_mark_is_foreign),
        cmocka_unit_test(our_other_values_are_left_to_the_ledger),
        cmocka_unit_test(a_key_lives_for_what_is_left),
        cmocka_unit_test(a_dead_event_keeps_its_bytes),
        cmocka_unit_test(only_an_oversized_event_is_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/text_limit.h"

#include "unit.h"

#include <glib.h>
#include <jansson.h>
#include <string.h>

/* By GLib's and jansson's own counts. */
static bool is_within(const char *text, struct text_limit limit)
{
    glong units;
    g_free(g_utf8_to_utf16(text, -1, NULL, &units, NULL));
    json_auto_t *string = json_string(text);
    size_t escaped = json_dumpb(string, NULL, 0, JSON_ENCODE_ANY) - strlen("\"\"");
    return strlen(text) <= limit.bytes && (size_t)units <= limit.utf16_units &&
           escaped <= limit.json_bytes;
}

static void any_text_is_kept_whole_or_cut_to_fit(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"a", "é", "余", "😀", "\n", "\"", "\\", "\x01", "/"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
            g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
        struct text_limit limit = {3 + g_rand_int(random) % 60, 1 + g_rand_int(random) % 40,
                                   3 + g_rand_int(random) % 80};
        g_autofree char *cut = text_shorten(text->str, limit);
        assert_true(is_within(cut, limit));
        assert_int_equal(text_fits(text->str, limit), is_within(text->str, limit));
        if (is_within(text->str, limit))
            assert_string_equal(cut, text->str);
        else
            assert_true(g_str_has_suffix(cut, "…") &&
                        strncmp(cut, text->str, strlen(cut) - strlen("…")) == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_text_is_kept_whole_or_cut_to_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/segments.h"

#include "checks.h"

static struct segments count_around(const char *filler, size_t before, const char *middle,
                                    size_t after)
{
    g_autofree char *head = repeat(filler, before);
    g_autofree char *tail = repeat(filler, after);
    g_autofree char *text = g_strconcat(head, middle, tail, NULL);
    return segments_count(text);
}

static void long_text_loses_room_to_headers(void **state G_GNUC_UNUSED)
{
    const size_t lengths[][3] = {
        {0, 0, 1}, {160, 70, 1}, {161, 71, 2}, {306, 134, 2}, {307, 135, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        assert_int_equal(count_around("é", lengths[i][0], "", 0).count, lengths[i][2]);
        assert_int_equal(count_around("余", lengths[i][1], "", 0).count, lengths[i][2]);
    }
}

static void a_pair_is_never_split(void **state G_GNUC_UNUSED)
{
    assert_int_equal(count_around("a", 152, "€", 6).count, 1);
    assert_int_equal(count_around("a", 151, "€", 153).count, 2);
    assert_int_equal(count_around("a", 152, "€", 152).count, 3);
    assert_int_equal(count_around("a", 66, "😀", 2).count, 1);
    assert_int_equal(count_around("a", 65, "😀", 67).count, 2);
    assert_int_equal(count_around("a", 66, "😀", 66).count, 3);
}

static void the_alphabet_is_that_of_the_standard(void **state G_GNUC_UNUSED)
{
    const char *basic = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
                        "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà";
    const char *extension = "\f^{}\\[~]|€";
    for (gunichar character = 1; character < 0x2100; character++) {
        char text[8] = "";
        g_unichar_to_utf8(character, text);
        assert_int_equal(segments_count(text).is_ucs2,
                         !strstr(basic, text) && !strstr(extension, text));
    }
    assert_int_equal(count_around("a", 160 - 127, basic, 0).count, 1);
    assert_int_equal(count_around("a", 160 - 20, extension, 0).count, 1);
    assert_int_equal(count_around("a", 160 - 20, extension, 1).count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_text_loses_room_to_headers),
        cmocka_unit_test(a_pair_is_never_split),
        cmocka_unit_test(the_alphabet_is_that_of_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

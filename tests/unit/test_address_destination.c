#include "alertd/core/address.h"

#include "checks.h"

#define HOOK "https://hooks.example.com/services/T0/SECRETTOKEN?key=OTHERTOKEN"

static void a_url_is_read_as_people_paste_it(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"\u200b " HOOK "\r\n\u00a0", HOOK},
        {"<" HOOK ">", HOOK},
        {"HTTPS://example.com:8443/a#part", "https://example.com:8443/a"},
        {"http://u:p@[2001:db8::1]/a,b?c=%2F", "http://u:p@[2001:db8::1]/a%2Cb?c=%2F"},
        {"https://bücher.example/余", "https://xn--bcher-kva.example/%E4%BD%99"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], address_clean_destination(cases[i][0], false, NULL), cases[i][1]);
    check_text("chat", address_clean_destination(" -100123 ", true, NULL), "-100123");
    check_text("channel", address_clean_destination("@news", true, NULL), "@news");
}

static void anything_else_is_refused_without_being_repeated(void **state G_GNUC_UNUSED)
{
    g_autofree char *long_url = g_strdup_printf("https://example.com/%03000d", 0);
    const char *cases[][2] = {
        {"example.com/SECRET", "no URL"},
        {"SECRET", "no URL"},
        {"https://", "no URL"},
        {"https://a%40b.example/", "no URL"},
        {"file:///SECRET", "no URL"},
        {"ftp://example.com/SECRET", "neither https"},
        {"https://example.com/a SECRET", "space"},
        {"https://example.com/a\r\nSECRET:1", "space"},
        {HOOK "," HOOK, "more than one"},
        {"https://example.com/\xff", "UTF-8"},
        {long_url, "longer than 2048"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_autofree char *clean = address_clean_destination(cases[i][0], false, &error);
        assert_null(error ? strstr(error->message, "SECRET") : NULL);
        check_refusal(cases[i][0], clean, &error, cases[i][1]);
    }
    assert_null(address_clean_destination("../topic", true, NULL));
}

static void urls_and_keys_are_masked_even_where_addresses_are_shown(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {HOOK, "https://hooks.example.com/***"},
        {"http://user:password@example.com:81?a@b", "http://example.com:81/***"},
        {"aDeviceKey123456", "***3456"},
        {"ann@x.example,+12125550100", "ann@x.example,+12125550100"},
        {"-100123", "-100123"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        check_text(cases[i][0], address_shown(cases[i][0]), cases[i][1]);
        check_text(cases[i][1], address_shown(cases[i][1]), cases[i][1]);
    }
    check_text("log", address_mask(HOOK), "https://hooks.example.com/***");
    check_text("reply", address_mask_within("404 " HOOK ": bad OTHERTOKEN, SECRETTOKEN", HOOK),
               "404 https://hooks.example.com/***: bad ***, ***");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_is_read_as_people_paste_it),
        cmocka_unit_test(anything_else_is_refused_without_being_repeated),
        cmocka_unit_test(urls_and_keys_are_masked_even_where_addresses_are_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

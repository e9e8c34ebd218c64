#include "alertd/core/builtin.h"

#include "alertd/core/segments.h"
#include "checks.h"

#define LINK "https://pay.example.com/top-up"

static const struct builtin_facts usual = {
    .sender = "Example Billing",
    .name = "Ann Lee",
    .balance = "-1234.50",
    .threshold = "10.00",
    .currency = "EUR",
    .top_up_url = LINK,
};

static bool says(enum part part, const char *locale, struct builtin_facts facts, const char *text)
{
    g_autofree char *rendered = builtin_render(part, locale, &facts);
    return strstr(rendered, text) != NULL;
}

static void a_letter_says_who_how_much_and_what_to_do(void **state G_GNUC_UNUSED)
{
    check_text(
        "text", builtin_render(PART_TEXT, NULL, &usual),
        "Hello Ann Lee,\n\n"
        "Your balance is low.\n\n"
        "Current balance: -1234.50 EUR\n"
        "We let you know when it falls to 10.00 EUR or below.\n\n"
        "Please top up soon to keep your service running. If you already have, thank you.\n\n"
        "Top up now: " LINK "\n\n"
        "Example Billing\n"
        "This is an automatic notice about your account.\n");
}

static void missing_facts_leave_no_trace(void **state G_GNUC_UNUSED)
{
    struct builtin_facts blank = {.sender = "",
                                  .name = " ",
                                  .balance = "4.50",
                                  .threshold = "10",
                                  .currency = "",
                                  .top_up_url = "\u00a0"};
    for (int variant = 0; variant < 4 * PART_COUNT; variant++) {
        enum part part = (enum part)(variant / 4);
        const char *locale = variant & 1 ? "zh-cn" : "zha";
        blank.above = variant & 2;
        struct builtin_facts bare = {.balance = "4.50", .threshold = "10", .above = blank.above};
        g_autofree char *text = builtin_render(part, locale, &bare);
        check_text("blank", builtin_render(part, locale, &blank), text);
        assert_non_null(strstr(text, "4.50"));
        assert_int_equal(g_str_is_ascii(text), !(variant & 1));
        assert_false(g_regex_match_simple("{}|null|href|  | ,|^:|【】|\n\n\n", text, 0, 0));
        if (bare.above)
            assert_false(g_regex_match_simple("is low|op up|充值|不足", text, 0, 0));
    }
}

static void a_currency_symbol_leads(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.currency = "HK$";
    assert_true(says(PART_SUBJECT, NULL, facts, ": -HK$1234.50"));
}

static void a_usual_sms_is_one_segment(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.sender = "Joe’s Prepaid – Billing";
    g_autofree char *long_link = g_strdup_printf(LINK "?token=%080d", 0);
    for (int variant = 0; variant < 4; variant++) {
        facts.above = variant & 1;
        facts.top_up_url = variant & 2 ? LINK : long_link;
        g_autofree char *text = builtin_render(PART_SMS, "en", &facts);
        assert_int_equal(segments_count(text).count, 1);
        assert_false(segments_count(text).is_ucs2);
        assert_int_equal(strstr(text, LINK) != NULL, facts.top_up_url != long_link);
    }
    facts = usual;
    facts.sender = "示例云";
    check_text("sms", builtin_render(PART_SMS, "zh", &facts),
               "【示例云】您的账户余额为 -1234.50 EUR，请及时充值：" LINK);
}

static void facts_stay_text(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.sender = facts.name = facts.currency = "<b>\r\n{}";
    facts.top_up_url = "HTTPS://example.com/?a=\"><b>&c=%41 d";
    assert_false(says(PART_HTML, NULL, facts, "<b>"));
    assert_true(says(PART_HTML, NULL, facts, "Hello &lt;b&gt;  {},"));
    assert_true(says(PART_HTML, NULL, facts,
                     "href=\"HTTPS://example.com/?a=%22%3E%3Cb%3E&amp;c=%41%20d\""));
    assert_false(says(PART_SUBJECT, NULL, facts, "\n"));
}

static void only_web_links_are_shown(void **state G_GNUC_UNUSED)
{
    const char *others[] = {"javascript:x//https://", "ftp://example.com", "example.com",
                            "https://"};
    struct builtin_facts facts = usual;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        facts.top_up_url = others[i];
        for (enum part part = PART_SUBJECT; part < PART_COUNT; part++)
            assert_false(says(part, NULL, facts, others[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_letter_says_who_how_much_and_what_to_do),
        cmocka_unit_test(missing_facts_leave_no_trace),
        cmocka_unit_test(a_currency_symbol_leads),
        cmocka_unit_test(a_usual_sms_is_one_segment),
        cmocka_unit_test(facts_stay_text),
        cmocka_unit_test(only_web_links_are_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

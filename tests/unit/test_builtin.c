#include "alertd/core/builtin.h"

#include "alertd/core/locale.h"
#include "alertd/core/phrases.h"
#include "alertd/core/segments.h"
#include "checks.h"

#define LANGUAGES "src/core/languages"
#define LINK "https://pay.example.com/top-up"

static const struct builtin_facts usual = {
    .sender = "Example Billing",
    .name = "Ann Lee",
    .balance = "1234.50",
    .threshold = "2000",
    .time = "2026-08-21 21:30:00+00",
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
        "Current balance: €1,234.50\n"
        "We let you know when it falls to €2,000.00 or below.\n\n"
        "Please top up soon to keep your service running. If you already have, thank you.\n\n"
        "Top up now: " LINK "\n\n"
        "Example Billing\n"
        "This is an automatic notice about your account.\n");
}

static void missing_facts_leave_no_trace(void **state G_GNUC_UNUSED)
{
    struct builtin_facts blank = {.sender = "",
                                  .name = " ",
                                  .label = "\t",
                                  .balance = "4.50",
                                  .threshold = "10",
                                  .currency = "",
                                  .top_up_url = "\u00a0"};
    for (int variant = 0; variant < 4 * PART_ROW; variant++) {
        enum part part = (enum part)(variant / 4);
        const char *locale = variant & 1 ? "zh-cn" : "zha";
        blank.news = variant & 2 ? NEWS_HIGH : NEWS_LOW;
        struct builtin_facts bare = {.balance = "4.50", .threshold = "10", .news = blank.news};
        g_autofree char *text = builtin_render(part, locale, &bare);
        check_text("blank", builtin_render(part, locale, &blank), text);
        assert_non_null(strstr(text, "4.50"));
        assert_int_equal(g_str_is_ascii(text), !(variant & 1));
        assert_false(g_regex_match_simple("{}|null|href|  | ,|^:|【】|\n\n\n", text, 0, 0));
        if (bare.news == NEWS_HIGH)
            assert_false(g_regex_match_simple("is low|op up|充值|不足", text, 0, 0));
    }
}

static void a_currency_symbol_leads(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.currency = "HK$";
    assert_true(says(PART_SUBJECT, NULL, facts, ": HK$1,234.50"));
}

static void a_usual_sms_is_one_segment(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.sender = "Joe’s Prepaid – Billing";
    g_autofree char *long_link = g_strdup_printf(LINK "?token=%080d", 0);
    for (int variant = 0; variant < 4; variant++) {
        facts.news = variant & 1 ? NEWS_HIGH : NEWS_LOW;
        facts.top_up_url = variant & 2 ? LINK : long_link;
        g_autofree char *text = builtin_render(PART_SMS, "en", &facts);
        assert_int_equal(segments_count(text).count, 1);
        assert_false(segments_count(text).is_ucs2);
        assert_int_equal(strstr(text, LINK) != NULL, facts.top_up_url != long_link);
    }
    facts = usual;
    facts.sender = "示例云";
    check_text("sms", builtin_render(PART_SMS, "zh", &facts),
               "【示例云】您的账户余额为 €1,234.50，请及时充值：" LINK);
}

static void facts_stay_text(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.sender = facts.name = facts.label = facts.currency = "<b>\r\n{}";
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

static void what_has_run_out_is_not_called_low(void **state G_GNUC_UNUSED)
{
    const char *const words[] = {[NEWS_EMPTY] = "Your balance has run out",
                                 [NEWS_QUOTA] = "You have used 61% of your quota",
                                 [NEWS_QUOTA_SPENT] = "Your quota has run out",
                                 [NEWS_EXPIRY] = "Your access expires",
                                 [NEWS_EXPIRED] = "Your access has expired"};
    struct builtin_facts facts = usual;
    for (facts.news = NEWS_LOW; facts.news <= NEWS_EXPIRED; facts.news++) {
        for (enum part part = 0; words[facts.news] && part < PART_ROW; part++) {
            assert_true(says(part, NULL, facts, words[facts.news]));
            assert_false(says(part, NULL, facts, "is low") || says(part, NULL, facts, "falls to"));
            assert_int_equal(says(part, NULL, facts, "balance"), facts.news == NEWS_EMPTY);
        }
    }
}

static void every_part_names_the_account_once(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    facts.label = "staging";
    for (facts.news = NEWS_LOW; facts.news <= NEWS_EXPIRED; facts.news++) {
        for (enum part part = 0; part < PART_COUNT; part++) {
            g_autofree char *text = builtin_render(part, NULL, &facts);
            const char *body = part == PART_HTML ? strstr(text, "<body") : text;
            assert_non_null(strstr(body, "staging"));
            assert_ptr_equal(strstr(body, "staging"), g_strrstr(body, "staging"));
        }
    }
}

static GKeyFile *read_language(const char *name)
{
    GKeyFile *file = g_key_file_new();
    g_autofree char *path = g_build_filename(LANGUAGES, name, NULL);
    assert_true(g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL));
    return file;
}

static unsigned count_values(const char *text)
{
    unsigned count = 0;
    for (; *text; text++)
        count += *text == '{' ? (text[1] == '}' ? 1 : 2) : 0;
    return count;
}

static void check_one_segment(const char *locale)
{
    static const char *const currencies[] = {"EUR", "INR", "KRW"};
    struct builtin_facts facts = usual;
    facts.max_segments = 6;
    for (facts.news = NEWS_LOW; facts.news <= NEWS_EXPIRED; facts.news++) {
        for (int variant = 0; variant < 12; variant++) {
            facts.top_up_url = variant & 1 ? LINK : NULL;
            facts.time_left = variant & 2 ? 3 * DAY : 0;
            facts.currency = currencies[variant / 4];
            g_autofree char *sms = builtin_render(PART_SMS, locale, &facts);
            bool may_be_wide = strchr("jrz", *locale); /* Japanese, Russian and Chinese */
            if (segments_count(sms).count != 1 || segments_count(sms).is_ucs2 != may_be_wide ||
                strchr(sms, '{') || strstr(sms, ".."))
                fail_msg("%s: %s", locale, sms);
        }
    }
}

static void each_language_is_whole_and_fits_one_segment(void **state G_GNUC_UNUSED)
{
    g_autoptr(GKeyFile) english = read_language("en.ini");
    g_auto(GStrv) keys = g_key_file_get_keys(english, "en", NULL, NULL);
    g_autoptr(GDir) folder = g_dir_open(LANGUAGES, 0, NULL);
    unsigned count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        g_autoptr(GKeyFile) file = read_language(name);
        g_autofree char *tag = g_key_file_get_start_group(file);
        g_autofree char *locale = locale_clean(tag);
        assert_string_equal(phrase(locale, "language"), tag);
        for (char **key = keys; *key; key++)
            if (!g_key_file_has_key(file, tag, *key, NULL) ||
                count_values(phrase(locale, *key)) != count_values(phrase(NULL, *key)))
                fail_msg("%s: %s", name, *key);
        check_one_segment(locale);
    }
    assert_true(count >= 9);
}

static void the_locale_chooses_language_script_and_decimal_mark(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"zh-sg", "余额"},
        {"zh-hk", "餘額"},
        {"zh-hans-tw", "余额"},
        {"pt-br", "€ 1.234,50"},
        {"de", "niedrig: 1.234,50 €"},
        {"en-za", "low: €1 234,50"},
        {"nl", "low: €1,234.50"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (!says(PART_SUBJECT, cases[i][0], usual, cases[i][1]))
            fail_msg("%s lacks %s", cases[i][0], cases[i][1]);
}

static void the_time_left_is_said_in_a_fitting_unit(void **state G_GNUC_UNUSED)
{
    const struct {
        millis left;
        const char *locale, *words;
    } cases[] = {
        {70 * HOUR, NULL, "about 3 days left"},
        {DAY - MINUTE, NULL, "about 1 day left"},
        {5 * HOUR, "de", "etwa 5 Stunden"},
        {3 * DAY, "ru", "3 дня"},
        {5 * DAY, "ru", "5 дней"},
        {3 * DAY, "zh", "3天"},
        {90 * SECOND, NULL, "2 minutes"},
        {1, NULL, "1 second"},
    };
    struct builtin_facts facts = usual;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        facts.time_left = cases[i].left;
        for (enum part part = PART_TEXT; part < PART_COUNT; part++)
            if (!says(part, cases[i].locale, facts, cases[i].words))
                fail_msg("part %d lacks %s", part, cases[i].words);
    }
}

static void the_way_out_never_costs_the_sms_itself(void **state G_GNUC_UNUSED)
{
    struct builtin_facts facts = usual;
    g_autofree char *url = g_strdup_printf("https://example.com/unsubscribe/%0100d", 0);
    facts.unsubscribe_url = url;
    facts.max_segments = 2;
    for (enum part part = PART_TEXT; part <= PART_CHAT; part++)
        assert_true(says(part, NULL, facts, url));
    assert_false(says(PART_SMS, "zh", facts, url));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_letter_says_who_how_much_and_what_to_do),
        cmocka_unit_test(missing_facts_leave_no_trace),
        cmocka_unit_test(a_currency_symbol_leads),
        cmocka_unit_test(a_usual_sms_is_one_segment),
        cmocka_unit_test(facts_stay_text),
        cmocka_unit_test(what_has_run_out_is_not_called_low),
        cmocka_unit_test(every_part_names_the_account_once),
        cmocka_unit_test(only_web_links_are_shown),
        cmocka_unit_test(each_language_is_whole_and_fits_one_segment),
        cmocka_unit_test(the_locale_chooses_language_script_and_decimal_mark),
        cmocka_unit_test(the_time_left_is_said_in_a_fitting_unit),
        cmocka_unit_test(the_way_out_never_costs_the_sms_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/address.h"

#include "checks.h"

static void one_mailbox_is_found_however_it_is_typed(void **state G_GNUC_UNUSED)
{
    const char *typed[] = {
        " ann@example.com\t\r\n",
        "ann@EXAMPLE.com.",
        "\u00a0ann@example.com\u3000",
        "\ufeffann\u200b@example.com\u202c",
        "ａｎｎ＠ｅｘａｍｐｌｅ。ｃｏｍ",
        "<ann@example.com>",
        "Ann O'Lee < ann@example.com >",
        "\"Lee, Ann\" <ann@example.com>",
        "“Lee; Ann” <ann@example.com>",
        "\"Ann \\\"<bob@example.com>,\" <ann@example.com>",
        "Lee, Ann <ann@example.com>",
        "Ann (Sales, EU) <ann@example.com>",
        "李安<ann@example.com>",
        "ann@example.com <ann@example.com>",
        "ann@example.com<mailto:ann@example.com>",
        "'ann@example.com'",
        "\"ann@example.com\"",
        "ann@example.com (work, old)",
        "MAILTO:ann%40example.com?subject=Hi",
        ",ann@example.com; ANN@example.com,",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
        check_text(typed[i], address_clean_emails(typed[i], NULL), "ann@example.com");
}

static void lists_and_unusual_mailboxes_are_kept(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"Ann.O’Lee+bills@example.com", "Ann.O'Lee+bills@example.com"},
        {"ann@Bücher.example", "ann@xn--bcher-kva.example"},
        {"ann@straße.example", "ann@xn--strae-oqa.example"},
        {"ann@例子.中国", "ann@xn--fsqu00a.xn--fiqs8s"},
        {"root@localhost", "root@localhost"},
        {"\"taro..x\"@carrier.example", "\"taro..x\"@carrier.example"},
        {"Taro <“taro.”@Carrier.example>", "\"taro.\"@carrier.example"},
        {"\"a (b); c\"@x.example; \"d\\\"\"@x.example",
         "\"a (b); c\"@x.example,\"d\\\"\"@x.example"},
        {"\"ann\"@x.example, ann@x.example", "ann@x.example"},
        {"b@x.example; A <a@x.example>", "b@x.example,a@x.example"},
        {"a@x.example，b@x.example、c@x.example", "a@x.example,b@x.example,c@x.example"},
        {"a@x.example\r\nb@x.example", "a@x.example,b@x.example"},
        {"\"a@x.example\", \"b@x.example\"", "a@x.example,b@x.example"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], address_clean_emails(cases[i][0], NULL), cases[i][1]);
}

static void check_refused(const char *typed, const char *reason)
{
    GError *error = NULL;
    g_autofree char *clean = address_clean_emails(typed, &error);
    assert_null(error ? strstr(error->message, "ann") : NULL);
    check_refusal(typed, clean, &error, reason);
}

static void nothing_is_guessed(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {" ; ", "no address"},
        {"ann", "no @"},
        {"ann@", "nothing follows"},
        {"@example.com", "nothing comes before"},
        {"ann lee@example.com", "space"},
        {"ann,lee@example.com", "comma"},
        {"ann\nlee@example.com", "control character"},
        {"ann(x)lee@example.com", "bracket"},
        {"ann@example,com", "lacks an ending"},
        {"ann@example.co,uk", "entry 2 of the list"},
        {"ann@example..com", "not a domain"},
        {"ann@-example.com", "not a domain"},
        {"ann@192.0.2.1", "not a domain"},
        {"ann@[192.0.2.1]", "not a domain"},
        {"ann..lee@example.com", "dot"},
        {"\"ann,lee\"@example.com", "comma"},
        {"\"ann>\"@example.com", "angle bracket"},
        {"\"ann\r\nlee\"@example.com", "printable"},
        {"\"ann\".lee@example.com", "quote"},
        {"\"ann\\\"@example.com", "quote"},
        {"\"\"@example.com", "nothing comes before"},
        {"änn@example.com", "not ASCII"},
        {"ann\xff@example.com", "not UTF-8"},
        {"ann@x.example bob@x.example", "more than one @"},
        {"ann@x.example <bob@x.example>", "another address"},
        {"ann@x.example (bob@x.example)", "more than one @"},
        {"Ann <ann@example.com", "no >"},
        {"<ann@x.example> <bob@x.example>", "follows the >"},
        {"ann@x.example\r\nBcc: bob@x.example", "entry 2"},
        {"ann@x.example\r\nRCPT TO:<bob@x.example>", "entry 2"},
        {"mailto:ann%0d%0a@example.com", "control character"},
        {"mailto:ann%00@example.com", "bad % escape"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_refused(cases[i][0], cases[i][1]);
}

static void arrays_are_lists(void **state G_GNUC_UNUSED)
{
    const char *arrays[] = {"{a@x.example,b@x.example}",
                            "{NULL,a@x.example,\"\\\"Lee, B\\\" <b@x.example>\",\"\"}",
                            " [\"a@x.example\", null, \"\\u0062@x.example\"]"};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        check_text(arrays[i], address_clean_emails(arrays[i], NULL), "a@x.example,b@x.example");
    check_text("braces", address_clean_emails("{a}@x.example", NULL), "{a}@x.example");
    check_text("numbers", address_clean_phones("[2125550100,\"+442079460958\"]", "1", NULL),
               "+12125550100,+442079460958");
    assert_true(address_is_blank("{}") && address_is_blank("[]") && address_is_blank("{NULL}"));
}

static void the_readable_are_kept_where_the_split_is_certain(void **state G_GNUC_UNUSED)
{
    const char *cases[][3] = {
        {"a@x.example,bob@,c@x.example", "a@x.example,c@x.example",
         "entry 2 of the list: nothing follows"},
        {"a@x.example, none, Lee, C <c@x.example>", "a@x.example,c@x.example", "entry 2"},
        {"a@x.example; ask Bob", "a@x.example", "entry 2"},
        {"{ann,lee@x.example}", "lee@x.example", "entry 1"},
        {"a@x.co,uk, c@x.example", "c@x.example", "entry 2"},
        {"a@x.example, ann,lee@x.example", "a@x.example", "entry 2"},
        {"ann, lee@x.example"},
        {"a@x.co, uk"},
        {"+12125550100, n/a; +12125550101", "+12125550100,+12125550101", "entry 2"},
        {"+12125550100,12,+12125550101", "+12125550101", "entry 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *typed = cases[i][0];
        g_autofree char *left_out = NULL;
        check_text(typed,
                   *typed == '+' ? address_salvage_phones(typed, NULL, &left_out, NULL)
                                 : address_salvage_emails(typed, &left_out, NULL),
                   cases[i][1]);
        if (cases[i][2] && (!left_out || !g_str_has_prefix(left_out, cases[i][2])))
            fail_msg("%s: %s", typed, left_out);
    }
}

static void limits_are_kept(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < ADDRESS_LIST_MAX; i++)
        g_string_append_printf(list, "%s%d@x.example", i ? "," : "", i);
    check_text("fifty", address_clean_emails(list->str, NULL), list->str);
    check_refused(g_string_append(list, ",z@x.example")->str, "more than 50");

    g_autofree char *letters = repeat("a", 5000);
    check_refused(letters, "longer than 4096");
    g_string_printf(list, "%.65s@x.example", letters);
    check_refused(list->str, "too long");
    g_string_printf(list, "a@%.64s.example", letters);
    check_refused(list->str, "not a domain");
}

static void blank_means_nothing_to_see(void **state G_GNUC_UNUSED)
{
    assert_true(address_is_blank(NULL));
    assert_true(address_is_blank(" \t\r\n\u00a0\u3000\u200b"));
    assert_false(address_is_blank(" - "));
    assert_false(address_is_blank("\xff"));
}

static void masks_hide_the_mailbox(void **state G_GNUC_UNUSED)
{
    check_text("list", address_mask("ann@x.example,+1@y.example"), "a***@x.example,+***@y.example");
    check_text("quoted", address_mask("\"taro..x\"@x.example"), "t***@x.example");
    check_text("reply",
               address_mask_within("550 <JoAnn@X.example> and ann@x.example unknown",
                                   "ann@x.example,joann@x.example"),
               "550 <j***@x.example> and a***@x.example unknown");
}

static void whatever_is_accepted_is_safe_and_stable(void **state G_GNUC_UNUSED)
{
    const char *const pieces[] = {"ann@x.example",
                                  "bob@x.example",
                                  "lee",
                                  "@",
                                  "ü",
                                  ".",
                                  ",",
                                  ";",
                                  " ",
                                  "\r\n",
                                  "<",
                                  ">",
                                  "\"",
                                  "'",
                                  "(",
                                  ")",
                                  ":",
                                  "\\",
                                  "mailto:",
                                  "%0a"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(PROPERTY_SEED);
    g_autoptr(GRegex) safe = g_regex_new(
        "^(([\\w.'%]+|\"([^\"\\\\,<>@\r\n]|\\\\.)+\")@[a-z0-9.-]+(,|\\z))+\\z", 0, 0, NULL);
    int accepted = 0;
    for (int run = 0; run < 5 * PROPERTY_RUNS; run++) {
        g_autofree char *typed = jumble(dice, pieces, G_N_ELEMENTS(pieces), 6);
        g_autofree char *clean = address_clean_emails(typed, NULL);
        if (!clean)
            continue;
        accepted++;
        if (!g_str_is_ascii(clean) || !g_regex_match(safe, clean, 0, NULL))
            fail_msg("[%s] gave [%s]", typed, clean);
        check_text(typed, address_clean_emails(clean, NULL), clean);
    }
    assert_true(accepted > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_mailbox_is_found_however_it_is_typed),
        cmocka_unit_test(lists_and_unusual_mailboxes_are_kept),
        cmocka_unit_test(nothing_is_guessed),
        cmocka_unit_test(arrays_are_lists),
        cmocka_unit_test(the_readable_are_kept_where_the_split_is_certain),
        cmocka_unit_test(limits_are_kept),
        cmocka_unit_test(blank_means_nothing_to_see),
        cmocka_unit_test(masks_hide_the_mailbox),
        cmocka_unit_test(whatever_is_accepted_is_safe_and_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "alertd/core/link.h"

#include "unit.h"

#include <glib.h>
#include <string.h>

static const struct link_key key = {{1, 2, 3}};
static const struct link ann = {"email", "ann@example.com", "42", .locale = "de"};

static char *token_of(struct link link)
{
    g_autofree char *url = link_url(&key, "", link);
    return g_strdup(url + strlen(LINK_PATH));
}

static bool opens(const struct link_key *with, const char *token)
{
    struct link link;
    g_autofree char *text = link_open(with, token, &link);
    return text != NULL;
}

static void a_link_gives_back_what_went_in(void **state G_GNUC_UNUSED)
{
    const struct link links[] = {ann,
                                 {"hook", .account = "账户 7"},
                                 {"s", "+1555", .locale = "zh", .topic = "alerts"},
                                 {"s", "+1555", .brand = "Acme"}};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autofree char *token = token_of(links[i]);
        struct link link;
        g_autofree char *text = link_open(&key, token, &link);
        assert_non_null(text);
        assert_string_equal(link.channel, links[i].channel);
        assert_int_equal(g_strcmp0(link.address, links[i].address), 0);
        assert_int_equal(g_strcmp0(link.account, links[i].account), 0);
        assert_int_equal(g_strcmp0(link.locale, links[i].locale), 0);
        assert_int_equal(g_strcmp0(link.topic, links[i].topic), 0);
        assert_int_equal(g_strcmp0(link.brand, links[i].brand), 0);
    }
}

/* The token is what Python's cryptography package gives for these fields. */
static void links_that_were_sent_keep_their_form(void **state G_GNUC_UNUSED)
{
    g_autofree char *url = link_url(&key, "https://example.com/a", ann);
    assert_string_equal(url, "https://example.com/a/unsubscribe/"
                             "mFAFN86Lt-04Np-22MC8NdTvn0aZalpq-DBoaJ6ERyJQpxg83fJ9rv8GwaU");
}

static void no_other_token_or_key_opens(void **state G_GNUC_UNUSED)
{
    g_autofree char *token = token_of(ann);
    assert_false(opens(&(struct link_key){{0}}, token));
    for (size_t i = 0; token[i]; i++) {
        g_autofree char *cut = g_strndup(token, i);
        assert_false(opens(&key, cut));
        g_autofree char *changed = g_strdup(token);
        for (const char *other = "AB_=. "; *other; other++) {
            changed[i] = *other;
            assert_int_equal(opens(&key, changed), *other == token[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_gives_back_what_went_in),
        cmocka_unit_test(links_that_were_sent_keep_their_form),
        cmocka_unit_test(no_other_token_or_key_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

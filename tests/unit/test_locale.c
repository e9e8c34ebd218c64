#include "alertd/core/locale.h"

#include "checks.h"

static void spellings_of_a_locale_agree(void **state G_GNUC_UNUSED)
{
    const char *typed[] = {"zh-CN",        "zh_cn",       " ZH_CN\u00a0",  "zh_CN.UTF-8",
                           "zh_CN@pinyin", "zh_CN_#Hans", "zh-CN,zh;q=0.9"};
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
        check_text(typed[i], locale_clean(typed[i]), "zh-cn");
    check_text("script", locale_clean("zh-Hant-TW"), "zh-hant-tw");
    check_text("area", locale_clean("es_419"), "es-419");
}

static void other_text_is_no_locale(void **state G_GNUC_UNUSED)
{
    const char *typed[] = {NULL,  "",       " ",    "C",      "POSIX",       "English",
                           "zh-", "zh--cn", "中文", "zh\xff", "en-123456789"};
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
        check_text(typed[i], locale_clean(typed[i]), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_a_locale_agree),
        cmocka_unit_test(other_text_is_no_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

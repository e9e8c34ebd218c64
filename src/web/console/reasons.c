/* The ledger keeps alertd's own reasons as English text, beside the providers' replies. */
#include "page.h"

#include <jansson.h>
#include <pthread.h>

static const unsigned char chinese_text[] = {
#include "assets/reasons.zh.json.inc"
};
static json_t *chinese;
static GPtrArray *patterns; /* a GRegex for each of its keys, in their order */

static void load_patterns(void)
{
    chinese = json_loads((const char *)chinese_text, 0, NULL);
    patterns = g_ptr_array_new();
    for (void *at = json_object_iter(chinese); at; at = json_object_iter_next(chinese, at)) {
        g_autofree char *escaped = g_regex_escape_string(json_object_iter_key(at), -1);
        g_autoptr(GString) pattern = g_string_new(escaped);
        g_string_replace(pattern, "\\{1\\}", "(.+?)", 0);
        g_string_replace(pattern, "\\{2\\}", "(.+)", 0);
        g_string_append_c(pattern, '$');
        g_ptr_array_add(patterns,
                        g_regex_new(pattern->str, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL));
    }
}

static const char *translate(struct page *page, const char *reason, const char *last_part)
{
    void *at = json_object_iter(chinese);
    for (unsigned i = 0; at; i++, at = json_object_iter_next(chinese, at)) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(patterns->pdata[i], reason, 0, &match))
            continue;
        g_autofree char *first = g_match_info_fetch(match, 1);
        g_autofree char *second = g_match_info_fetch(match, 2);
        return say(page, json_string_value(json_object_iter_value(at)), first,
                   last_part ? last_part : second);
    }
    return reason;
}

const char *page_reason(struct page *page, const char *reason)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!reason || !page->is_chinese)
        return reason;
    pthread_once(&once, load_patterns);
    /* One reason may end in another, as for an entry of a list. */
    const char *colon = strstr(reason, ": ");
    const char *inner = colon ? translate(page, colon + 2, NULL) : NULL;
    return translate(page, reason, inner ? page_printf(page, "%s", inner) : NULL);
}

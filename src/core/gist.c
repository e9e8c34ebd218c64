#include "alertd/core/gist.h"

#include "alertd/core/address.h"

#include <glib.h>
#include <pthread.h>

#define LETTER "[A-Za-z0-9_.+*@/%-]"

/* Matches from the start of a word. */
static const char particulars[] =
    "(?<!" LETTER ")(?:"
    /* An address, masked or not. */
    "(?=" LETTER "*?(?:@|\\*\\*\\*))" LETTER "+|"
    /* An id or a number: longer than any part of an error code, and with a digit. */
    "(?=" LETTER "*?(?=[A-Za-z]*+\\d)[A-Za-z0-9]{7})" LETTER "+|"
    /* Whatever is called an id. */
    "(?:(?:\\w+[_-])?(?i:s?id)|\\w+I[dD])\"?\\s*[:=]\\s*\"?\\K" LETTER "+|"
    "queued as \\K" LETTER "+)";

static GRegex *regex;

static void compile(void)
{
    regex = g_regex_new(particulars, 0, 0, NULL);
}

char *gist_of(const char *reply, const char *clean)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
    g_autofree char *masked = address_mask_within(reply, clean);
    g_autofree char *valid = g_utf8_make_valid(masked, -1);
    char *gist = g_regex_replace_literal(regex, valid, -1, 0, "***", 0, NULL);
    return gist ? gist : g_strdup("***");
}

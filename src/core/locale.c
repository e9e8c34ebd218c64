#include "alertd/core/locale.h"

#include "words.h"

#include <string.h>

#define MAX_LENGTH 35 /* what RFC 5646 asks programs to hold */
#define MAX_SUBTAG 8
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static bool is_language_tag(const char *tag)
{
    size_t length = strspn(tag, LETTERS);
    if (length < 2 || length > 3)
        return false;
    for (tag += length; *tag == '-'; tag += length) {
        length = strspn(++tag, LETTERS "0123456789");
        if (length == 0 || length > MAX_SUBTAG)
            return false;
    }
    return *tag == '\0';
}

char *locale_clean(const char *typed)
{
    if (!typed || !g_utf8_validate(typed, -1, NULL))
        return NULL;
    g_autofree char *plain = words_plain(typed);
    /* What follows is POSIX's charset or modifier, or a browser's second choice. */
    plain[strcspn(plain, ".@,;")] = '\0';
    g_autofree char *tag = g_ascii_strdown(g_strdelimit(g_strstrip(plain), "_", '-'), -1);
    char *script = strstr(tag, "-#"); /* Java writes zh_CN_#Hans */
    if (script)
        *script = '\0';
    return strlen(tag) <= MAX_LENGTH && is_language_tag(tag) ? g_steal_pointer(&tag) : NULL;
}

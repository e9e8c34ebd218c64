#include "pattern.h"

#include <pthread.h>
#include <string.h>

const GRegex *pattern(const char *source)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *compiled;

    pthread_mutex_lock(&lock);
    if (!compiled)
        compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, source);
    if (!regex) {
        regex = g_regex_new(source, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
        g_hash_table_insert(compiled, g_strdup(source), regex);
    }
    pthread_mutex_unlock(&lock);
    return regex;
}

bool pattern_matches(const char *source, const char *text)
{
    return g_regex_match(pattern(source), text, 0, NULL);
}

size_t pattern_offset(const char *source, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    return g_regex_match(pattern(source), text, 0, &match) &&
                   g_match_info_fetch_pos(match, 0, &start, NULL)
               ? (size_t)start
               : strlen(text);
}

char *pattern_capture(const char *source, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern(source), text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

#include "function_set.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

static const unsigned char source[] = {
#include "functions.inc"
};

/* The functions bring their own settings, so they need no session state and work behind PgBouncer.
 * One that waits for a frozen backend's lock gives up before its caller does. The planner's are
 * explained in sql/functions/10-common.sql. */
#define SETTINGS                                                                                   \
    "\n    SET search_path FROM CURRENT SET lock_timeout = 5000 SET jit = off"                     \
    "\n    SET plan_cache_mode = force_generic_plan SET enable_seqscan = off"                      \
    "\n    SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off"

static char own_hash[sizeof "0123abcd"];

static void compute_hash(void)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, source, sizeof source);
    g_checksum_update(sum, (const unsigned char *)SETTINGS, sizeof SETTINGS);
    g_strlcpy(own_hash, g_checksum_get_string(sum), sizeof own_hash);
}

const char *function_set_hash(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_hash);
    return own_hash;
}

/* A pattern for the names that `sql` creates. A function's counts only right before a parenthesis,
 * so a column or a variable may share it. */
static char *names_created_by(const char *sql)
{
    g_autoptr(GRegex) creation = g_regex_new("^CREATE (FUNCTION|VIEW|TYPE) (\\w+)",
                                             G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) functions = g_string_new("(*FAIL)");
    g_autoptr(GString) others = g_string_new("(*FAIL)");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(creation, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_string_append_printf(g_str_equal(parts[1], "FUNCTION") ? functions : others, "|%s",
                               parts[2]);
    }
    return g_strdup_printf("(?=\\w++\\()(?:%s)(?=\\()|(?:%s)\\b", functions->str, others->str);
}

char *function_set_rename(const char *sql, const char *hash)
{
    g_autofree char *names = names_created_by(sql);
    /* Outside comments and strings, and after no dot. */
    g_autofree char *pattern =
        g_strdup_printf("(?:--.*|'[^']*')(*SKIP)(*FAIL)|(?<![\\w.])(?=\\w)(?:%s)", names);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *suffixed = g_strconcat("\\0_", hash, NULL);
    g_autofree char *renamed = g_regex_replace(regex, sql, -1, 0, suffixed, 0, NULL);
    g_auto(GStrv) parts = g_strsplit(renamed, ":settings", -1);
    return g_strjoinv(SETTINGS, parts);
}

char *function_set_sql(void)
{
    return function_set_rename((const char *)source, function_set_hash());
}

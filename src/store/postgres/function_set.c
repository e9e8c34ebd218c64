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

struct renaming {
    GHashTable *names; /* a function's has its opening parenthesis */
    const char *hash;
};

/* A function's name counts only right before a parenthesis, so a column or a variable may share
 * it. */
static GHashTable *names_created_by(const char *sql)
{
    g_autoptr(GRegex) creation = g_regex_new("^CREATE (?:FUNCTION|VIEW|TYPE) (\\w+\\(?)",
                                             G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(creation, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_hash_table_add(names, g_match_info_fetch(match, 1));
    return names;
}

static gboolean rename_word(const GMatchInfo *match, GString *result, void *context)
{
    const struct renaming *renaming = context;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *word = g_match_info_fetch(match, 1);
    g_string_append(result, word);
    if (g_hash_table_contains(renaming->names, whole) ||
        g_hash_table_contains(renaming->names, word))
        g_string_append_printf(result, "_%s", renaming->hash);
    g_string_append(result, whole + strlen(word));
    return false;
}

char *function_set_rename(const char *sql, const char *hash)
{
    g_autoptr(GHashTable) names = names_created_by(sql);
    /* Words outside comments and strings, and after no dot. */
    g_autoptr(GRegex) words =
        g_regex_new("(?:--.*|'[^']*')(*SKIP)(*FAIL)|(?<![\\w.])(\\w+)\\(?", G_REGEX_RAW, 0, NULL);
    g_autofree char *renamed = g_regex_replace_eval(
        words, sql, (gssize)strlen(sql), 0, 0, rename_word, &(struct renaming){names, hash}, NULL);
    GString *result = g_string_new(renamed);
    g_string_replace(result, ":settings", SETTINGS, 0);
    return g_string_free(result, false);
}

char *function_set_sql(void)
{
    return function_set_rename((const char *)source, function_set_hash());
}

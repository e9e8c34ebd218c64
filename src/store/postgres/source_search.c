/* Finds the rows that may hold an address, however it was typed. */
#include "source_link.h"

#include <string.h>

/* Matches a mailbox by its local part, and a number by its last digits however they are spaced.
 * Text outside ASCII may be cleaned into anything, so it matches too. */
static char *pattern_for(const char *address)
{
    GString *pattern = g_string_new("[^\\x01-\\x7f]|");
    if (!g_str_is_ascii(address)) {
        g_string_truncate(pattern, pattern->len - 1);
        return g_string_free(pattern, false);
    }
    const char *at = strrchr(address, '@');
    size_t length = strlen(address);
    const char *end = at ? at + 1 : address + length;
    for (const char *c = at ? address : end - MIN(length, 6); c < end; c++)
        g_string_append_printf(pattern, "%s%c%s", g_ascii_isalnum(*c) ? "" : "\\", *c,
                               at ? "" : "\\D*");
    return g_string_free(pattern, false);
}

struct spool *source_search(struct source *source, const struct rule *rule, const char *column,
                            const char *address, GError **error)
{
    g_autofree char *pattern = pattern_for(address);
    return source_read_table(source, rule,
                             &(struct selection){.column = column, .pattern = pattern}, error);
}

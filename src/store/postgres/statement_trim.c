/* Just enough of PostgreSQL's lexer to find a query's last token. */
#include "statement.h"

#include <string.h>

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

/* Each of these returns where the thing that begins at `c` ends. */

static const char *skip_quoted(const char *c, bool has_escapes)
{
    char quote = *c++;
    for (; *c; c++) {
        if (*c == quote && c[1] != quote)
            return c + 1;
        if (c[1] && (*c == quote || (has_escapes && *c == '\\')))
            c++;
    }
    return c;
}

static const char *skip_dollar_quoted(const char *c)
{
    const char *tag_end = c + 1;
    while (is_word_part(*tag_end))
        tag_end++;
    if (*tag_end != '$')
        return tag_end;
    g_autofree char *tag = g_strndup(c, (size_t)(tag_end + 1 - c));
    const char *close = strstr(tag_end + 1, tag);
    return close ? close + strlen(tag) : c + strlen(c);
}

static const char *skip_token(const char *c)
{
    if (*c == '\'' || *c == '"')
        return skip_quoted(c, false);
    if (g_ascii_tolower(*c) == 'e' && c[1] == '\'')
        return skip_quoted(c + 1, true);
    if (*c == '$')
        return skip_dollar_quoted(c);
    if (!is_word_part(*c))
        return c + 1;
    while (is_word_part(*c) || *c == '$')
        c++;
    return c;
}

static const char *skip_block_comment(const char *c)
{
    int depth = 0;
    do {
        int change = (c[0] == '/' && c[1] == '*') - (c[0] == '*' && c[1] == '/');
        depth += change;
        c += change ? 2 : 1;
    } while (*c && depth > 0);
    return c;
}

char *statement_trim(const char *query)
{
    const char *end = query;
    for (const char *c = query; *c;) {
        if (c[0] == '-' && c[1] == '-')
            c += strcspn(c, "\r\n");
        else if (c[0] == '/' && c[1] == '*')
            c = skip_block_comment(c);
        else if (*c == ';' || g_ascii_isspace(*c))
            c++;
        else
            end = c = skip_token(c);
    }
    return g_strndup(query, (size_t)(end - query));
}

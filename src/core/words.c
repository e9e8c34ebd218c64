#include "words.h"

#include <string.h>

#define FULL_WIDTH_FIRST 0xFF01
#define FULL_WIDTH_LAST 0xFF5E

/* Zero-width spaces, direction marks, soft hyphens, the byte order mark. */
static bool is_invisible(gunichar character)
{
    return g_unichar_type(character) == G_UNICODE_FORMAT;
}

static gunichar plain_form(gunichar character)
{
    if (character == '\t')
        return ' ';
    if (character < 0x80)
        return character;
    if (character >= FULL_WIDTH_FIRST && character <= FULL_WIDTH_LAST)
        return character - FULL_WIDTH_FIRST + '!';
    if (g_unichar_isspace(character))
        return ' ';
    if (g_unichar_isdigit(character))
        return '0' + (gunichar)g_unichar_digit_value(character);
    if (g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION)
        return '-';
    switch (character) {
    case U'−':
        return '-';
    case U'、':
        return ',';
    case U'。':
        return '.';
    case U'“':
    case U'”':
    case U'„':
        return '"';
    case U'‘':
    case U'’':
        return '\'';
    default:
        return character;
    }
}

char *words_plain(const char *typed)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = typed; *at; at = g_utf8_find_next_char(at, NULL)) {
        gunichar character = g_utf8_get_char(at);
        if (character < 0x80)
            g_string_append_c(plain, (char)plain_form(character));
        else if (!is_invisible(character))
            g_string_append_unichar(plain, plain_form(character));
    }
    return g_string_free(plain, FALSE);
}

char *words_breakable(const char *text)
{
    GString *plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_string_replace(plain, "\u202f", " ", 0);
    return g_string_free(plain, FALSE);
}

const char *words_skip_spaces(const char *at)
{
    while (g_unichar_isspace(g_utf8_get_char(at)) || is_invisible(g_utf8_get_char(at)))
        at = g_utf8_find_next_char(at, NULL);
    return at;
}

bool words_take(const char **at, const char *token)
{
    size_t length = strlen(token);
    if (g_ascii_strncasecmp(*at, token, length) != 0)
        return false;
    *at = words_skip_spaces(*at + length);
    return true;
}

static bool is_name_character(gunichar character)
{
    if (character >= 0x80)
        return g_unichar_isalnum(character) || g_unichar_ismark(character);
    return g_ascii_isalnum(character) || (character && strchr("_.-+$@", (int)character));
}

/* A typographic quote closes only a string that one opened, so plain quotes can hold them. */
static bool closes(gunichar opening, gunichar character)
{
    return opening < 0x80 ? character == opening : plain_form(character) == plain_form(opening);
}

static char *read_quoted(const char **at)
{
    gunichar opening = g_utf8_get_char(*at);
    g_autoptr(GString) content = g_string_new(NULL);
    const char *next = g_utf8_find_next_char(*at, NULL);
    for (; *next && *next != '\n'; next = g_utf8_find_next_char(next, NULL)) {
        if (closes(opening, g_utf8_get_char(next))) {
            *at = g_utf8_find_next_char(next, NULL);
            return g_strdup(content->str);
        }
        if (*next == '\\' && (next[1] == '\\' || closes(opening, g_utf8_get_char(next + 1))))
            next++;
        g_string_append_unichar(content, g_utf8_get_char(next));
    }
    return NULL;
}

static char *read_bare(const char **at)
{
    const char *start = *at;
    while (is_name_character(g_utf8_get_char(*at)))
        *at = g_utf8_find_next_char(*at, NULL);
    return *at == start ? NULL : g_strndup(start, (size_t)(*at - start));
}

bool words_read(const char **at, const char *expected, struct word *word, GError **error)
{
    gunichar first = plain_form(g_utf8_get_char(*at));
    word->is_quoted = first == '"' || first == '\'';
    word->text = word->is_quoted ? read_quoted(at) : read_bare(at);
    if (!word->text) {
        error_set(error, ERROR_INVALID, "expected %s",
                  word->is_quoted ? "a closing quote" : expected);
        return false;
    }
    *at = words_skip_spaces(*at);
    return true;
}

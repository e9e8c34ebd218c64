#include "text.h"

#include "alertd/config/config.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LONGEST_COMPARED 64

/* Stops soon after the limit: the path may lead to a device without an end. */
static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, ERROR_INVALID, "cannot be read: %s", g_strerror(errno));
    char block[BUFSIZ];
    size_t length;
    while (bytes->len <= TEXT_MAX_BYTES && (length = fread(block, 1, sizeof block, file)))
        g_string_append_len(bytes, block, (gssize)length);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return error_set(error, ERROR_INVALID, "cannot be read: %s", g_strerror(failure));
    return bytes->len <= TEXT_MAX_BYTES ||
           error_set(error, ERROR_INVALID, "is too large; a file holds at most 1 MiB");
}

char *text_read(const char *path, unsigned *line, GError **error)
{
    *line = 0;
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!read_bytes(path, bytes, error))
        return NULL;
    const char *valid_until;
    bool is_valid = g_utf8_validate_len(bytes->str, bytes->len, &valid_until);
    size_t mark = g_str_has_prefix(bytes->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

    char *end = bytes->str;
    const char *at = bytes->str + mark;
    for (*line = 1; at < valid_until && (*at != '\r' || at[1] == '\n'); at++) {
        *line += *at == '\n';
        if (*at != '\r')
            *end++ = *at;
    }
    if (is_valid && at == valid_until)
        return g_strndup(bytes->str, (size_t)(end - bytes->str));
    error_set(error, ERROR_INVALID, "%s; save as UTF-8, with LF or CRLF",
              is_valid ? "has a line that ends in a bare CR" : "is not UTF-8");
    return NULL;
}

bool text_is_space(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_isspace(character) || character == 0x200B || character == 0xFEFF;
}

char *text_trim_end(char *text)
{
    char *end = text + strlen(text);
    while (end > text && text_is_space(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return text;
}

char *text_trim(char *text)
{
    while (text_is_space(text))
        text += g_utf8_skip[(unsigned char)*text];
    return text_trim_end(text);
}

/* Not "a" and "b", whose first quote closes early; but "say "a" now" and 'it's' are. */
static bool is_between(const char *text, const char *open, const char *close)
{
    if (!g_str_has_prefix(text, open) || !g_str_has_suffix(text + strlen(open), close))
        return false;
    const char *behind = strstr(text + strlen(open), close) + strlen(close);
    return *behind != ',' && !text_is_space(behind);
}

bool text_has_curly_quotes(const char *text)
{
    return is_between(text, "“", "”") || is_between(text, "‘", "’");
}

char *text_unquote(char *text)
{
    size_t width = text_has_curly_quotes(text)
                       ? strlen("“")
                       : is_between(text, "\"", "\"") || is_between(text, "'", "'");
    text[strlen(text) - width] = '\0';
    return text + width;
}

char *text_cut_comment(char *line, const char *marks)
{
    for (char *at = line; *at; at++) {
        bool starts_word = at == line || text_is_space(g_utf8_prev_char(at));
        char *closing = NULL;
        if (strchr("\"'", *at) && (starts_word || at[-1] == '='))
            closing = strchr(at + 1, *at);
        if (closing) {
            at = closing;
        } else if (starts_word && strchr(marks, *at)) {
            *at = '\0';
            break;
        }
    }
    return text_trim(line);
}

bool text_is_word(const char *text, const char *others, size_t most)
{
    size_t length = 0;
    while (text[length] && (g_ascii_isalnum(text[length]) || strchr(others, text[length])))
        length++;
    return length && length <= most && !text[length];
}

static bool is_same_letter(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Counts the letters to add, drop, change or swap. */
bool text_resembles(const char *typed, const char *meant)
{
    size_t rows = strnlen(typed, LONGEST_COMPARED), columns = strnlen(meant, LONGEST_COMPARED);
    size_t allowed = columns > 5 ? 2 : 1;
    if (MAX(rows, columns) == LONGEST_COMPARED || MAX(rows, columns) - MIN(rows, columns) > allowed)
        return false;
    size_t edits[LONGEST_COMPARED][LONGEST_COMPARED];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least =
                    MIN(least, edits[i - 1][j - 1] + !is_same_letter(typed[i - 1], meant[j - 1]));
            }
            if (i > 1 && j > 1 && is_same_letter(typed[i - 1], meant[j - 2]) &&
                is_same_letter(typed[i - 2], meant[j - 1]))
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    return edits[rows][columns] <= allowed;
}

bool is_name(const char *text)
{
    return text_is_word(text, "_-", CONFIG_NAME_MAX);
}

int word_index(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

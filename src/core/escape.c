#include "escape.h"

#include "alertd/core/document.h"

#include <string.h>

static bool breaks_line(gunichar character)
{
    return g_unichar_iscntrl(character) || character == 0x2028 || character == 0x2029;
}

/* NULL if the character stands for itself. */
static const char *replacement(gunichar character, enum escape escape)
{
    static const char *const html[0x80] = {
        /* Outlook does not know &apos;, which GLib's own escaping writes. */
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
    };
    static const char *const json[0x80] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t",
    };
    if (escape == ESCAPE_HEADER)
        return breaks_line(character) ? " " : NULL;
    if (character >= 0x80)
        return NULL;
    return escape == ESCAPE_HTML ? html[character] : json[character];
}

static void append_replacing(GString *output, const char *value, enum escape escape)
{
    for (const char *at = value; *at; at = g_utf8_find_next_char(at, NULL)) {
        gunichar character = g_utf8_get_char(at);
        const char *other = replacement(character, escape);
        if (other)
            g_string_append(output, other);
        else if (escape == ESCAPE_JSON && character < ' ')
            g_string_append_printf(output, "\\u%04x", character);
        else
            g_string_append_unichar(output, character);
    }
}

void escape_append(GString *output, const char *value, enum escape escape)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    if (escape == ESCAPE_NONE)
        g_string_append(output, valid);
    else if (escape == ESCAPE_URL)
        g_string_append_uri_escaped(output, valid, NULL, FALSE);
    else
        append_replacing(output, valid, escape);
}

static bool is_bare_json(const char *value)
{
    if (!*value || !strchr("-0123456789tf{[", *value))
        return false;
    OWNED(document) document = document_parse(value, strlen(value), NULL);
    return document != NULL;
}

void escape_append_json_value(GString *output, const char *value)
{
    if (!value || is_bare_json(value)) {
        g_string_append(output, value ? value : "null");
        return;
    }
    g_string_append_c(output, '"');
    escape_append(output, value, ESCAPE_JSON);
    g_string_append_c(output, '"');
}

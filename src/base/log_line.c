#include "log_line.h"

#include <inttypes.h>
#include <string.h>

#define CUT_MARK "..."
/* Kept free for each field still to come, so that long values never push a field out. */
#define FIELD_RESERVE ((size_t)96)

enum quoting {
    QUOTING_NONE,
    QUOTING_LOGFMT,
    QUOTING_JSON,
};

/* Whether a reader might take it for the end of the line, or a terminal for an order. */
static bool is_unsafe(gunichar c)
{
    bool is_control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
    bool breaks_or_overrides = c >= 0x2028 && c <= 0x202e;
    bool isolates = c >= 0x2066 && c <= 0x2069;
    return is_control || breaks_or_overrides || isolates;
}

/* Appends the first character of `text`, and returns what follows it. */
static const char *append_character(GString *out, const char *text, enum quoting quoting)
{
    guchar first = (guchar)*text;
    gunichar c = first < 0x80 ? first : g_utf8_get_char_validated(text, -1);
    if (c >= (gunichar)-2) {
        /* Neither format has an escape for a byte, so a parser reads \xff as four characters. */
        g_string_append_printf(out, "%s\\x%02x", quoting == QUOTING_NONE ? "" : "\\", first);
        return text + 1;
    }
    const char *next = g_utf8_next_char(text);
    if (c == '\n')
        g_string_append(out, "\\n");
    else if (c == '\r')
        g_string_append(out, "\\r");
    else if (c == '\t')
        g_string_append(out, "\\t");
    else if (is_unsafe(c))
        g_string_append_printf(out, "\\u%04x", c);
    else if (quoting != QUOTING_NONE && (c == '"' || c == '\\'))
        g_string_append_printf(out, "\\%c", first);
    else if (first < 0x80)
        g_string_append_c(out, *text);
    else
        g_string_append_len(out, text, next - text);
    return next;
}

void log_append_printable(GString *out, const char *text)
{
    while (*text)
        text = append_character(out, text, QUOTING_NONE);
}

static bool is_bare_word(const char *text, size_t room)
{
    size_t length = 0;
    for (; text[length] && length <= room; length++) {
        char c = text[length];
        if (c <= ' ' || c > '~' || c == '"' || c == '\\' || c == '=')
            return false;
    }
    return length > 0 && length <= room;
}

static void append_text(GString *out, const char *text, enum quoting quoting, size_t room)
{
    if (quoting == QUOTING_LOGFMT && is_bare_word(text, room)) {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, '"');
    size_t end = out->len + room;
    size_t cut = out->len;
    while (*text && out->len <= end) {
        if (out->len + strlen(CUT_MARK) <= end)
            cut = out->len;
        text = append_character(out, text, quoting);
    }
    if (out->len > end)
        g_string_append(g_string_truncate(out, cut), CUT_MARK);
    g_string_append_c(out, '"');
}

static void append_field(GString *out, enum log_format format, const struct log_field *field,
                         size_t fields_to_come)
{
    bool is_json = format == FORMAT_JSON;
    bool has_value = field->is_number || field->text;
    if (!has_value || out->len + strlen(field->name) + FIELD_RESERVE / 2 > LOG_LINE_MAX)
        return;
    if (is_json)
        g_string_append(out, out->len ? ",\"" : "{\"");
    else if (out->len)
        g_string_append_c(out, ' ');
    g_string_append(out, field->name);
    g_string_append(out, is_json ? "\":" : "=");
    if (field->is_number) {
        g_string_append_printf(out, "%" PRId64, field->number);
        return;
    }
    size_t taken = out->len + strlen("\"\"}\n") + fields_to_come * FIELD_RESERVE;
    size_t room = taken < LOG_LINE_MAX ? LOG_LINE_MAX - taken : 0;
    append_text(out, field->text, is_json ? QUOTING_JSON : QUOTING_LOGFMT,
                CLAMP(room, FIELD_RESERVE / 3, LOG_VALUE_MAX));
}

GString *log_line_format(enum log_format format, wall_time time, enum log_level level,
                         const char *event, const struct log_field *fields)
{
    static const char *const level_names[] = {
        [LEVEL_DEBUG] = "debug",
        [LEVEL_INFO] = "info",
        [LEVEL_WARN] = "warn",
        [LEVEL_ERROR] = "error",
    };
    GString *out = g_string_sized_new(255);
    append_field(out, format, &TEXT("time", clock_format(time).text), 0);
    append_field(out, format, &TEXT("level", level_names[level]), 0);
    append_field(out, format, &TEXT("event", event), 0);

    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    for (size_t i = 0; i < count; i++)
        append_field(out, format, &fields[i], count - i - 1);
    return g_string_append(out, format == FORMAT_JSON ? "}\n" : "\n");
}

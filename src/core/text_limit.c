#include "alertd/core/text_limit.h"

#include <glib.h>
#include <string.h>

#define ELLIPSIS "…"

static void count_character(struct text_limit *used, const char *at)
{
    gunichar character = g_utf8_get_char(at);
    size_t bytes = (size_t)g_utf8_skip[(unsigned char)*at];
    used->bytes += bytes;
    used->utf16_units += character > 0xFFFF ? 2 : 1;
    if (strchr("\"\\\b\f\n\r\t", *at))
        used->json_bytes += strlen("\\n");
    else
        used->json_bytes += character < ' ' ? strlen("\\u0001") : bytes;
}

/* The bytes of `text` that fit beside what is `used` already. */
static size_t fitting_length(const char *text, struct text_limit limit, struct text_limit used)
{
    const char *at = text;
    for (; *at; at = g_utf8_next_char(at)) {
        count_character(&used, at);
        if ((limit.bytes && used.bytes > limit.bytes) ||
            (limit.utf16_units && used.utf16_units > limit.utf16_units) ||
            (limit.json_bytes && used.json_bytes > limit.json_bytes))
            break;
    }
    return (size_t)(at - text);
}

bool text_fits(const char *text, struct text_limit limit)
{
    return !text[fitting_length(text, limit, (struct text_limit){0})];
}

char *text_shorten(const char *text, struct text_limit limit)
{
    if (text_fits(text, limit))
        return g_strdup(text);
    struct text_limit used = {0};
    count_character(&used, ELLIPSIS);
    size_t length = fitting_length(text, limit, used);
    /* Half a line could show a wrong amount. */
    const char *line_end = memrchr(text, '\n', length);
    if (line_end && (size_t)(line_end - text) > length / 2)
        length = (size_t)(line_end - text) + 1;
    return g_strdup_printf("%.*s" ELLIPSIS, (int)length, text);
}

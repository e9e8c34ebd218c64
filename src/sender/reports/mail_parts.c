#include "mail_parts.h"

#include "../pattern.h"
#include "alertd/sender/report_mail.h"

#include <pthread.h>

/* GMime makes an object of each header and part, so a mail's lines bound its memory. */
#define MOST_LINES 5000
/* It also recurses for each nested group of an address, until the stack overflows. */
#define MOST_FIELD_BYTES 2000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParser, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeStream, g_object_unref)

static bool is_fold(const char *text, size_t length, size_t at)
{
    return text[at] == '\n' && at + 1 < length && (text[at + 1] == ' ' || text[at + 1] == '\t');
}

/* As much of the mail as it is safe to give GMime. */
static GString *bounded(const char *mail, size_t length)
{
    GString *kept = g_string_new(NULL);
    size_t field_bytes = 0;
    for (size_t i = 0, lines = 0; i < length && lines < MOST_LINES; i++) {
        lines += mail[i] == '\n';
        field_bytes = mail[i] == '\n' && !is_fold(mail, length, i) ? 0 : field_bytes + 1;
        /* A cut right after a line break would leave a blank line, which ends the headers. */
        if (field_bytes + (mail[i] == '\n') <= MOST_FIELD_BYTES)
            g_string_append_c(kept, mail[i]);
    }
    return kept;
}

GMimeMessage *mail_parse(const char *mail, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, g_mime_init);

    g_autoptr(GString) text = bounded(mail, MIN(length, REPORT_MAIL_MAX_BYTES));
    g_autoptr(GMimeStream) stream = g_mime_stream_mem_new_with_buffer(text->str, text->len);
    g_autoptr(GMimeParser) parser = g_mime_parser_new_with_stream(stream);
    return g_mime_parser_construct_message(parser, NULL);
}

static bool has_type(GMimeObject *part, const char *const *types)
{
    g_autofree char *type = g_mime_content_type_get_mime_type(g_mime_object_get_content_type(part));
    g_autofree char *lower = g_ascii_strdown(type, -1);
    return g_strv_contains(types, lower);
}

/* In order, multiparts included. They belong to the message. */
static GPtrArray *parts_of(GMimeMessage *message)
{
    GPtrArray *parts = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, g_mime_message_get_mime_part(message));
    while (stack->len > 0) {
        GMimeObject *part = g_ptr_array_steal_index(stack, stack->len - 1);
        if (part)
            g_ptr_array_add(parts, part);
        int count = GMIME_IS_MULTIPART(part) ? g_mime_multipart_get_count((void *)part) : 0;
        while (count-- > 0)
            g_ptr_array_add(stack, g_mime_multipart_get_part((void *)part, count));
    }
    return parts;
}

GMimeObject *mail_find_part(GMimeMessage *message, const char *const *types)
{
    g_autoptr(GPtrArray) parts = parts_of(message);
    for (guint i = 0; i < parts->len; i++)
        if (has_type(parts->pdata[i], types))
            return parts->pdata[i];
    return NULL;
}

GStrv mail_part_lines(GMimeObject *part)
{
    g_autoptr(GMimeStream) stream = g_mime_stream_mem_new();
    GMimeDataWrapper *content = GMIME_IS_PART(part) ? g_mime_part_get_content((void *)part) : NULL;
    if (content)
        g_mime_data_wrapper_write_to_stream(content, stream);
    const GByteArray *bytes = g_mime_stream_mem_get_byte_array((void *)stream);

    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < bytes->len; i++)
        if (bytes->data[i] != '\r' && !is_fold((const char *)bytes->data, bytes->len, i))
            g_string_append_c(text, (char)bytes->data[i]);
    g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
    return g_strsplit(valid, "\n", MOST_LINES);
}

static char *text_of_part(GMimeObject *part)
{
    /* A multipart whose boundary is wrong is all prologue. */
    if (GMIME_IS_MULTIPART(part) && g_mime_multipart_get_count((void *)part) == 0)
        return g_strdup(g_mime_multipart_get_prologue((void *)part));
    return GMIME_IS_TEXT_PART(part) ? g_mime_text_part_get_text((void *)part) : NULL;
}

static void strip_markup(GString *text)
{
    g_autofree char *lines = g_regex_replace_literal(pattern("<(br|/p|/div|/tr)\\b[^<>]*>"),
                                                     text->str, -1, 0, "\n", 0, NULL);
    g_autofree char *bare =
        g_regex_replace_literal(pattern("<[^<>]*>|&(lt|gt|nbsp);"), lines, -1, 0, " ", 0, NULL);
    g_string_assign(text, bare);
}

char *mail_text(GMimeMessage *message)
{
    g_autoptr(GPtrArray) parts = parts_of(message);
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GString) html = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        g_autofree char *text = text_of_part(parts->pdata[i]);
        g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
        bool is_html = has_type(parts->pdata[i], (const char *[]){"text/html", NULL});
        if (valid)
            g_string_append_printf(is_html ? html : plain, "%s\n", valid);
    }
    if (plain->len == 0)
        strip_markup(html);
    return g_regex_replace_literal(pattern("\r"), plain->len ? plain->str : html->str, -1, 0, "", 0,
                                   NULL);
}

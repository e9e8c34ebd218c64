#include "draft.h"

#include <string.h>

#define COMMENT_WIDTH 98

struct draft *draft_new(const struct catalogue *catalogue, GPtrArray *notes)
{
    struct draft *draft = g_new(struct draft, 1);
    *draft = (struct draft){.catalogue = catalogue,
                            .notes = notes,
                            .paragraphs = g_ptr_array_new_with_free_func(g_free),
                            .reads = g_hash_table_new(NULL, NULL),
                            .text = g_string_chunk_new(4096)};
    return draft;
}

void draft_free(struct draft *draft)
{
    g_ptr_array_unref(draft->paragraphs);
    g_hash_table_unref(draft->reads);
    g_string_chunk_free(draft->text);
    g_free(draft);
}

const char *draft_format(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(draft->text, text);
}

static void append_comment(GString *paragraph, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t line_start = paragraph->len;
    g_string_append_c(paragraph, '#');
    for (char **word = words; *word; word++) {
        if (word > words && paragraph->len - line_start + strlen(*word) > COMMENT_WIDTH) {
            line_start = paragraph->len + 1;
            g_string_append(paragraph, "\n#  ");
        }
        g_string_append_printf(paragraph, " %s", *word);
    }
    g_string_append_c(paragraph, '\n');
}

void draft_note(struct draft *draft, GString *paragraph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (paragraph)
        append_comment(paragraph, note);
    if (g_ptr_array_find_with_equal_func(draft->notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(draft->notes, note);
}

void draft_add(struct draft *draft, const char *paragraph)
{
    char *text = g_strstrip(g_strdup(paragraph));
    if (*text)
        g_ptr_array_add(draft->paragraphs, text);
    else
        g_free(text);
}

void draft_read(struct draft *draft, const struct attribute *attribute)
{
    g_hash_table_add(draft->reads, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(attribute)));
}

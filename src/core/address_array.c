#include "address_array.h"

#include "alertd/core/document.h"

#include <string.h>

static GStrv read_json(const char *text)
{
    OWNED(document) document = document_parse(text, strlen(text), NULL);
    if (!document)
        return NULL;
    g_autoptr(GStrvBuilder) elements = g_strv_builder_new();
    for (unsigned i = 0;; i++) {
        char index[16];
        g_snprintf(index, sizeof index, "%u", i);
        if (!document_has(document, index))
            return g_strv_builder_end(elements);
        const char *element = document_get(document, index);
        g_strv_builder_add(elements, element ? element : "");
    }
}

/* {ann@example.com,"Lee, Bo <bo@example.com>",NULL} */
static GStrv read_postgres(const char *text)
{
    g_autoptr(GStrvBuilder) elements = g_strv_builder_new();
    g_autoptr(GString) element = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *at = text + 1; *at; at++) {
        if (*at == '\\' && at[1]) {
            g_string_append_c(element, *++at);
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (is_quoted || (*at != ',' && at[1])) {
            g_string_append_c(element, *at);
        } else {
            g_strv_builder_add(elements, g_str_equal(element->str, "NULL") ? "" : element->str);
            g_string_truncate(element, 0);
        }
    }
    return is_quoted ? NULL : g_strv_builder_end(elements);
}

GStrv address_array_read(const char *text)
{
    if (!*text || !strchr("[{", text[strspn(text, " ")]))
        return NULL;
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    if (*trimmed == '[')
        return read_json(trimmed);
    return g_str_has_suffix(trimmed, "}") ? read_postgres(trimmed) : NULL;
}

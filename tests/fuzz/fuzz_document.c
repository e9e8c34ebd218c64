/* Input: JSON. jansson, reading the same text with its numbers in place, is the oracle. */
#include "alertd/core/document.h"

#include "fuzz.h"

#include <jansson.h>

#define FLAGS (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES)

static void check_same(const struct document *document, json_t *expected)
{
    g_assert(document != NULL);
    if (!json_is_object(expected) && !json_is_array(expected))
        return;
    json_t *written = json_loads(document_get(document, ""), FLAGS, NULL);
    g_assert(json_equal(written, expected));
    json_decref(written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    OWNED(document) document = document_parse((const char *)data, size, &error);
    g_assert(!document != !error);
    if (error && (strstr(error->message, "nested deeper") || memchr(data, '\0', size)))
        return 0;

    g_autofree char *text = g_strndup((const char *)data, size);
    json_error_t fault = {0};
    json_t *expected = json_loads(text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0), FLAGS, &fault);
    if (expected)
        check_same(document, expected);
    else if (json_error_code(&fault) != json_error_numeric_overflow)
        g_assert(!document);
    json_decref(expected);
    return 0;
}

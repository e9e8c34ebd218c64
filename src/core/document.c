/* jansson would round a long number, or refuse it. So each number is set aside as text before
 * parsing, and the tree holds its index instead. */
#include "alertd/core/document.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define DIGITS "0123456789"
#define PARSE_FLAGS (JSON_DECODE_ANY | JSON_REJECT_DUPLICATES)

struct document {
    json_t *root;
    GPtrArray *numbers;
    GHashTable *written; /* the JSON of each object or array that was asked for */
};

static const char *skip_digits(const char *at)
{
    return g_ascii_isdigit(*at) ? at + strspn(at, DIGITS) : NULL;
}

static bool is_json_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at && *at == '\0';
}

static bool starts_number(char character)
{
    return character == '-' || g_ascii_isdigit(character);
}

/* A string, a run of the characters of numbers, or else one byte. */
static size_t token_length(const char *at)
{
    if (starts_number(*at))
        return strspn(at, DIGITS "+-.eE");
    if (*at != '"')
        return 1;
    size_t length = 1;
    while (at[length] && at[length] != '"')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return at[length] ? length + 1 : length;
}

/* NULL if `text` is nested too deeply. A malformed number stays, for jansson to refuse. */
static char *set_numbers_aside(const char *text, GPtrArray *numbers)
{
    g_autoptr(GString) indexed = g_string_new(NULL);
    int depth = 0;
    for (size_t length; *text; text += length) {
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (depth > DOCUMENT_MAX_DEPTH)
            return NULL;
        length = token_length(text);
        g_autofree char *number = starts_number(*text) ? g_strndup(text, length) : NULL;
        if (number && is_json_number(number)) {
            g_string_append_printf(indexed, "%u", numbers->len);
            g_ptr_array_add(numbers, g_steal_pointer(&number));
        } else {
            g_string_append_len(indexed, text, (gssize)length);
        }
    }
    return g_string_free(g_steal_pointer(&indexed), FALSE);
}

static char *put_numbers_back(const char *indexed, const GPtrArray *numbers)
{
    GString *text = g_string_new(NULL);
    for (size_t length; *indexed; indexed += length) {
        length = token_length(indexed);
        if (starts_number(*indexed))
            g_string_append(text, numbers->pdata[strtoul(indexed, NULL, 10)]);
        else
            g_string_append_len(text, indexed, (gssize)length);
    }
    return g_string_free(text, FALSE);
}

/* Parses the original, so that the position is one that its writer can find. */
static void explain_refusal(const char *text, GError **error)
{
    json_error_t fault = {0};
    json_decref(json_loads(text, PARSE_FLAGS | JSON_DECODE_INT_AS_REAL, &fault));
    char *quotation = strstr(fault.text, " near '"); /* it could be part of a secret */
    if (quotation)
        *quotation = '\0';
    enum json_error_code code = json_error_code(&fault);
    bool is_nul = code == json_error_null_character || code == json_error_null_byte_in_key;
    error_set(error, ERROR_INVALID, "not valid JSON: %s at line %d, column %d",
              is_nul ? "\\u0000 in a string" : fault.text, fault.line, fault.column);
}

static bool load(struct document *document, const char *text, size_t length, GError **error)
{
    if (length > DOCUMENT_MAX_BYTES)
        return error_set(error, ERROR_INVALID, "JSON larger than %zu KiB",
                         DOCUMENT_MAX_BYTES / 1024);
    if (length == 0)
        return error_set(error, ERROR_INVALID, "not valid JSON: it is empty");
    if (memchr(text, '\0', length))
        return error_set(error, ERROR_INVALID, "not valid JSON: it holds a NUL byte");

    g_autofree char *copy = g_strndup(text, length);
    text = g_str_has_prefix(copy, BYTE_ORDER_MARK) ? copy + strlen(BYTE_ORDER_MARK) : copy;
    g_autofree char *indexed = set_numbers_aside(text, document->numbers);
    if (!indexed)
        return error_set(error, ERROR_INVALID, "JSON nested deeper than %d levels",
                         DOCUMENT_MAX_DEPTH);
    document->root = json_loads(indexed, PARSE_FLAGS, NULL);
    if (!document->root && error)
        explain_refusal(text, error);
    return document->root != NULL;
}

struct document *document_parse(const char *text, size_t length, GError **error)
{
    struct document *document = g_new0(struct document, 1);
    document->numbers = g_ptr_array_new_with_free_func(g_free);
    document->written = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (load(document, text, length, error))
        return document;
    document_free(document);
    return NULL;
}

void document_free(struct document *document)
{
    if (!document)
        return;
    json_decref(document->root);
    g_ptr_array_unref(document->numbers);
    g_hash_table_unref(document->written);
    g_free(document);
}

bool document_is_object(const struct document *document)
{
    return json_is_object(document->root);
}

static json_t *child(const json_t *parent, const char *name, size_t length)
{
    if (json_is_object(parent))
        return json_object_getn(parent, name, length);
    bool is_index = length > 0 && strspn(name, DIGITS) == length;
    return is_index ? json_array_get(parent, strtoul(name, NULL, 10)) : NULL;
}

static json_t *find(const struct document *document, const char *path)
{
    json_t *value = document->root;
    while (value && *path) {
        size_t length = strcspn(path, ".");
        json_t *next = child(value, path, length);
        while (!next && path[length]) { /* a key may itself hold dots */
            length += 1 + strcspn(path + length + 1, ".");
            next = child(value, path, length);
        }
        value = next;
        path += length + (path[length] == '.');
    }
    return value;
}

static const char *scalar_text(const struct document *document, const json_t *value)
{
    if (json_is_integer(value))
        return document->numbers->pdata[json_integer_value(value)];
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_string_value(value);
}

const char *document_get(const struct document *document, const char *path)
{
    json_t *value = find(document, path);
    if (!json_is_object(value) && !json_is_array(value))
        return scalar_text(document, value);
    char *text = g_hash_table_lookup(document->written, value);
    if (!text) {
        char *indexed = json_dumps(value, JSON_COMPACT);
        if (!indexed)
            g_error("out of memory");
        text = put_numbers_back(indexed, document->numbers);
        free(indexed);
        g_hash_table_insert(document->written, value, text);
    }
    return text;
}

const char *document_get_scalar(const struct document *document, const char *path)
{
    return scalar_text(document, find(document, path));
}

bool document_has(const struct document *document, const char *path)
{
    return find(document, path) != NULL;
}

bool document_is_string(const struct document *document, const char *path)
{
    const json_t *value = find(document, path);
    return json_is_string(value);
}

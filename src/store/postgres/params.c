#include "params.h"

#include <inttypes.h>
#include <string.h>

struct list {
    GString literal; /* always a whole one: {}, {"a"}, {"a",NULL} */
};

static void free_value(void *value)
{
    if (value)
        g_string_free(value, true);
}

struct params *params_new(void)
{
    struct params *params = g_new(struct params, 1);
    params->values = g_ptr_array_new_with_free_func(free_value);
    return params;
}

void params_free(struct params *params)
{
    g_ptr_array_unref(params->values);
    g_free(params);
}

static GString *add(struct params *params, const char *text)
{
    GString *value = text ? g_string_new(text) : NULL;
    g_ptr_array_add(params->values, value);
    return value;
}

static void append_hex(GString *out, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        g_string_append_c(out, "0123456789abcdef"[*byte >> 4]);
        g_string_append_c(out, "0123456789abcdef"[*byte & 15]);
    }
}

void params_text(struct params *params, const char *text)
{
    add(params, text);
}

void params_bytes(struct params *params, const char *text)
{
    GString *value = add(params, text ? "\\x" : NULL);
    if (text)
        append_hex(value, text);
}

void params_number(struct params *params, int64_t number)
{
    g_string_printf(add(params, ""), "%" PRId64, number);
}

void params_flag(struct params *params, bool flag)
{
    add(params, flag ? "t" : "f");
}

void params_texts(struct params *params, const GPtrArray *texts)
{
    if (!texts) {
        add(params, NULL);
        return;
    }
    struct list *list = params_list(params);
    for (guint i = 0; i < texts->len; i++)
        list_text(list, texts->pdata[i]);
}

struct list *params_list(struct params *params)
{
    return (struct list *)add(params, "{}");
}

/* The caller appends the element and the closing brace. */
static GString *reopen(struct list *list)
{
    GString *literal = g_string_truncate(&list->literal, list->literal.len - 1);
    return literal->len > 1 ? g_string_append_c(literal, ',') : literal;
}

void list_text(struct list *list, const char *text)
{
    GString *literal = reopen(list);
    if (!text) {
        g_string_append(literal, "NULL}");
        return;
    }
    g_string_append_c(literal, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(literal, '\\');
        g_string_append_c(literal, *text);
    }
    g_string_append(literal, "\"}");
}

void list_bytes(struct list *list, const char *text)
{
    GString *literal = g_string_append(reopen(list), text ? "\\\\x" : "NULL");
    append_hex(literal, text ? text : "");
    g_string_append_c(literal, '}');
}

void list_number(struct list *list, int64_t number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" PRId64 "}", number);
    g_string_append(reopen(list), digits);
}

void list_number_if(struct list *list, bool is_known, int64_t number)
{
    if (is_known)
        list_number(list, number);
    else
        list_text(list, NULL);
}

void list_flag(struct list *list, bool flag)
{
    g_string_append(reopen(list), flag ? "t}" : "f}");
}

struct records {
    GString json; /* always whole: [], [{}], [{"a":1},{}] */
};

struct records *params_records(struct params *params)
{
    return (struct records *)add(params, "[]");
}

void records_add(struct records *records)
{
    GString *json = g_string_truncate(&records->json, records->json.len - 1);
    g_string_append(json, json->len > 1 ? ",{}]" : "{}]");
}

/* The caller appends the value, and closes the record and the array. */
static GString *open_field(struct records *records, const char *name)
{
    GString *json = g_string_truncate(&records->json, records->json.len - 2);
    g_string_append(json, json->str[json->len - 1] == '{' ? "\"" : ",\"");
    return g_string_append(g_string_append(json, name), "\":");
}

void field_text(struct records *records, const char *name, const char *text)
{
    if (!text)
        return;
    GString *json = g_string_append_c(open_field(records, name), '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            g_string_append_printf(json, "\\u%04x", (unsigned)*text);
        else
            g_string_append_c(json, *text);
    }
    g_string_append(json, "\"}]");
}

void field_bytes(struct records *records, const char *name, const char *text)
{
    if (!text)
        return;
    GString *json = g_string_append(open_field(records, name), "\"\\\\x");
    append_hex(json, text);
    g_string_append(json, "\"}]");
}

void field_number(struct records *records, const char *name, int64_t number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" PRId64 "}]", number);
    g_string_append(open_field(records, name), digits);
}

void field_number_if(struct records *records, const char *name, bool is_known, int64_t number)
{
    if (is_known)
        field_number(records, name, number);
}

void field_figures(struct records *records, struct figures figures)
{
    field_text(records, "balance", figures.balance);
    field_text(records, "threshold", figures.threshold);
    field_number_if(records, "period", figures.period != 0, figures.period);
}

void field_flag(struct records *records, const char *name, bool flag)
{
    g_string_append(open_field(records, name), flag ? "true}]" : "false}]");
}

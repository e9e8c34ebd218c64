#include "exchange.h"

#include <string.h>

/* NULL unless it starts with a slash. A segment that does not decode to UTF-8 stays as it was sent,
 * so that whoever serves the path can refuse it in its own format. */
static GStrv decode_path(const char *target)
{
    if (*target != '/')
        return NULL;
    g_autofree char *path = g_strndup(target + 1, strcspn(target + 1, "?"));
    GStrv segments = g_strsplit(path, "/", -1);
    for (char **segment = segments; *segment; segment++) {
        g_autofree char *decoded = g_uri_unescape_string(*segment, NULL);
        g_autofree char *sent = *segment;
        *segment =
            g_utf8_make_valid(decoded && g_utf8_validate(decoded, -1, NULL) ? decoded : sent, -1);
    }
    return segments;
}

struct exchange *exchange_new(const char *target)
{
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){
        .target = g_strdup(target),
        .path = decode_path(target),
        .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .body = g_string_new(NULL),
        .reply = g_string_new(NULL),
        .reply_headers = g_ptr_array_new_with_free_func(g_free),
    };
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    g_clear_pointer(&exchange->config, config_free);
    g_free(exchange->target);
    g_free(exchange->client);
    g_strfreev(exchange->path);
    g_hash_table_unref(exchange->headers);
    g_clear_pointer(&exchange->fields, g_hash_table_unref);
    g_string_free(exchange->body, true);
    g_free(exchange->refusal);
    g_string_free(exchange->reply, true);
    g_ptr_array_unref(exchange->reply_headers);
    g_free(exchange);
}

void exchange_add_request_header(struct exchange *exchange, const char *name, const char *value)
{
    char *key = g_ascii_strdown(name, -1);
    const char *earlier = exchange_header(exchange, key);
    const char *joint = g_str_equal(key, "cookie") ? "; " : ", ";
    g_hash_table_insert(exchange->headers, key,
                        earlier ? g_strconcat(earlier, joint, value, NULL) : g_strdup(value));
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return g_hash_table_lookup(exchange->headers, name);
}

char *exchange_cookie(const struct exchange *exchange, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = exchange_header(exchange, "cookie"); at && *at; at += strcspn(at, ";")) {
        at += strspn(at, "; ");
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return g_strndup(at + length + 1, strcspn(at + length + 1, ";"));
    }
    return NULL;
}

const char *exchange_caller(const struct exchange *exchange)
{
    if (exchange->caller)
        return exchange->caller;
    return exchange->access ? exchange->access->name : exchange->client;
}

bool exchange_is_at(const struct exchange *exchange, const char *pattern)
{
    g_auto(GStrv) wanted = g_strsplit(pattern + 1, "/", -1);
    if (g_strv_length(wanted) != g_strv_length(exchange->path))
        return false;
    for (size_t i = 0; wanted[i]; i++)
        if (*wanted[i] == '{' ? !*exchange->path[i] : !g_str_equal(wanted[i], exchange->path[i]))
            return false;
    return true;
}

bool exchange_is(const struct exchange *exchange, const char *method)
{
    return g_str_equal(exchange->method, method);
}

bool exchange_read_fields(struct exchange *exchange, bool is_form)
{
    const char *mark = strchr(exchange->target, '?');
    const char *query = mark ? mark + 1 : "";
    g_clear_pointer(&exchange->fields, g_hash_table_unref);
    exchange->fields = g_uri_parse_params(is_form ? exchange->body->str : query, -1, "&",
                                          G_URI_PARAMS_WWW_FORM, NULL);
    if (!exchange->fields)
        return exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                               "the %s must be NAME=VALUE pairs of percent-encoded UTF-8",
                               is_form ? "form" : "query");
    GHashTableIter fields;
    g_hash_table_iter_init(&fields, exchange->fields);
    for (void *value; g_hash_table_iter_next(&fields, NULL, &value);)
        g_strstrip(value);
    return true;
}

const char *exchange_field(const struct exchange *exchange, const char *name)
{
    const char *value = exchange->fields ? g_hash_table_lookup(exchange->fields, name) : NULL;
    return value && *value ? value : NULL;
}

void exchange_default_field(struct exchange *exchange, const char *name, const char *value)
{
    if (!exchange_field(exchange, name))
        g_hash_table_insert(exchange->fields, g_strdup(name), g_strdup(value));
}

void exchange_then(struct exchange *exchange, enum lane_name lane, exchange_step *step)
{
    exchange->lane = lane;
    exchange->step = step;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(exchange->reply_headers, g_strdup(name));
    g_ptr_array_add(exchange->reply_headers, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

GString *exchange_reply(struct exchange *exchange, unsigned status, const char *content_type)
{
    exchange->status = status;
    exchange_add_header(exchange, "Content-Type", "%s", content_type);
    return g_string_truncate(exchange->reply, 0);
}

void exchange_reply_text(struct exchange *exchange, unsigned status, const char *text)
{
    g_string_printf(exchange_reply(exchange, status, "text/plain; charset=utf-8"), "%s\n", text);
}

bool exchange_refuse(struct exchange *exchange, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(exchange->refusal);
    exchange->refusal = g_utf8_make_valid(reason, -1);
    exchange->status = status;
    if (exchange->word_refusal)
        exchange->word_refusal(exchange, exchange->refusal);
    else
        exchange_reply_text(exchange, status, exchange->refusal);
    return false;
}

void exchange_refuse_method(struct exchange *exchange, const char *allowed)
{
    exchange_add_header(exchange, "Allow", "%s", allowed);
    exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this address takes only %s", allowed);
}

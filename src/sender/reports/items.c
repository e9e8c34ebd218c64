/* JSON bodies. A parsed value can take a hundred times the memory of its text, so a batch is cut
 * into its items, and each is measured before it is parsed. */
#include "parsing.h"

#include <string.h>

/* An item may name many recipients in few bytes, so a body's size alone is no bound. */
#define MOST_REPORTS 50000

static bool fail_as_malformed(GError **error)
{
    return error_set(error, ERROR_INVALID, "not a JSON object or an array of them");
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

/* Finds the comma or bracket that follows the value at `at`, or else `end`. */
static const char *measure(const char *at, const char *end, GError **error)
{
    unsigned depth = 0;
    unsigned values = 0;
    for (bool is_quoted = false; at < end; at++) {
        if (is_quoted && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (is_quoted)
            continue;
        else if (depth == 0 && (*at == ',' || *at == ']' || *at == '}'))
            break;
        else {
            depth += *at == '[' || *at == '{';
            depth -= *at == ']' || *at == '}';
            values += *at == ',' || *at == '[' || *at == '{';
        }
        if (depth > JSON_MAX_DEPTH || values > JSON_MAX_VALUES) {
            error_set(error, ERROR_INVALID, "an item has more than %d levels or %d values",
                      JSON_MAX_DEPTH, JSON_MAX_VALUES);
            return NULL;
        }
    }
    return at;
}

static json_t *parse_measured(const char *text, size_t length, GError **error)
{
    json_t *item =
        json_loadb(text, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    if (!item)
        fail_as_malformed(error);
    return item;
}

json_t *item_parse(const char *text, size_t length, GError **error)
{
    return measure(text, text + length, error) ? parse_measured(text, length, error) : NULL;
}

const json_t *item_at(const json_t *item, const char *path)
{
    for (;; path++) {
        size_t length = strcspn(path, ".");
        item = json_object_getn(item, path, length);
        path += length;
        if (!*path)
            return item;
    }
}

const char *item_text(const json_t *item, const char *path)
{
    return json_string_value(item_at(item, path));
}

wall_time item_time(const json_t *item, const char *path)
{
    const char *text = item_text(item, path);
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    double seconds =
        time ? (double)g_date_time_to_unix(time) : json_number_value(item_at(item, path));
    return (wall_time)CLAMP(seconds, 0, G_MAXUINT32) * SECOND;
}

static bool read_items(struct reports *reports, const struct report_format *format,
                       const struct channel *channel, const struct push *push, GError **error)
{
    static const char byte_order_mark[] = {'\xef', '\xbb', '\xbf'};
    const char *at = push->length ? push->body : "";
    const char *end = at + push->length;
    if (push->length >= sizeof byte_order_mark &&
        !memcmp(at, byte_order_mark, sizeof byte_order_mark))
        at += sizeof byte_order_mark;
    at = skip_space(at, end);
    bool is_array = at < end && *at == '[';
    at = skip_space(at + is_array, end);

    for (bool has_more = !is_array || at == end || *at != ']'; has_more; at += has_more) {
        const char *after = measure(at, end, error);
        json_auto_t *item = after ? parse_measured(at, (size_t)(after - at), error) : NULL;
        if (!item)
            return false;
        reports->items++;
        if (json_is_object(item))
            format->read_item(channel, item, reports);
        else
            reports_skip(reports, "an item is not an object");
        if (reports->list->len > MOST_REPORTS)
            return error_set(error, ERROR_INVALID, "more than %d reports", MOST_REPORTS);
        at = after;
        has_more = is_array && at < end && *at == ',';
    }
    if (is_array && (at == end || *at++ != ']'))
        return fail_as_malformed(error);
    return skip_space(at, end) == end || fail_as_malformed(error);
}

bool reports_read(struct reports *reports, const struct report_format *format,
                  const struct channel *channel, const struct push *push, GError **error)
{
    return format->read ? format->read(channel, push, reports, error)
                        : read_items(reports, format, channel, push, error);
}

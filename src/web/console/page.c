#include "page.h"

#include "../credentials.h"
#include "alertd/ops/explain.h"
#include "alertd/ops/phrases.h"

#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>
#include <string.h>

static const unsigned char chinese_text[] = {
#include "assets/console.zh.json.inc"
};
static json_t *chinese; /* from the English */

static void load_chinese(void)
{
    chinese = json_loads((const char *)chinese_text, 0, NULL);
}

static bool reads_chinese(const struct exchange *exchange)
{
    g_autofree char *chosen = exchange_cookie(exchange, LANGUAGE_COOKIE);
    g_autofree char *locale = chosen ? g_strdup(chosen) : html_reader_locale(exchange);
    return locale && (g_str_equal(locale, "zh") || g_str_has_prefix(locale, "zh-"));
}

struct page *page_new(struct exchange *exchange)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_chinese);
    struct page *page = g_new(struct page, 1);
    *page = (struct page){
        .exchange = exchange,
        .config = exchange->config,
        .out = g_string_new(NULL),
        .is_chinese = reads_chinese(exchange),
        .text = g_string_chunk_new(4096),
    };
    return page;
}

void page_free(struct page *page)
{
    g_string_free(page->out, true);
    g_string_chunk_free(page->text);
    g_free(page);
}

const char *page_translate(struct page *page, const char *const *parts, size_t count)
{
    const char *translated =
        page->is_chinese ? json_string_value(json_object_get(chinese, parts[0])) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = translated ? translated : parts[0]; *at; at++) {
        size_t place = at[0] == '{' && at[1] && at[2] == '}' ? (size_t)(at[1] - '0') : 0;
        if (place == 0 || place >= count) {
            g_string_append_c(text, *at);
            continue;
        }
        g_string_append(text, parts[place] ? parts[place] : "");
        at += 2;
    }
    return g_string_chunk_insert(page->text, text->str);
}

const char *page_printf(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(page->text, text);
}

const char *page_link(struct page *page, const char *path, const char *name, const char *value)
{
    if (!value)
        return path;
    g_autofree char *encoded = g_uri_escape_string(value, NULL, false);
    return page_printf(page, "%s%c%s=%s", path, strchr(path, '?') ? '&' : '?', name, encoded);
}

const char *account_link(struct page *page, const char *id)
{
    return id ? page_link(page, "account", "account", id) : NULL;
}

const char *owner_link(struct page *page, const char *origin, const char *id)
{
    g_autofree char *customer =
        id ? lookup_owner(page->exchange->ops, config_rule_in_ledger(page->config, origin), id,
                          NULL)
           : NULL;
    return account_link(page, text_or(customer, NULL));
}

const char *delivery_link(struct page *page, const char *id)
{
    return id ? page_link(page, "delivery", "id", id) : NULL;
}

const char *ended_link(struct page *page, const char *status)
{
    const char *link = page_link(page, "deliveries?ended=yes", "status", status);
    link = page_link(page, link, "since", exchange_field(page->exchange, "since"));
    return page_link(page, link, "until", exchange_field(page->exchange, "until"));
}

const char *page_level(struct page *page, const char *level)
{
    return level && *level ? say(page, "level {1}", level) : NULL;
}

const char *page_number(struct page *page, int64_t number)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%" PRId64, number);
    for (gssize at = (gssize)digits->len - 3; at > (number < 0); at -= 3)
        g_string_insert_c(digits, at, ',');
    return g_string_chunk_insert(page->text, digits->str);
}

const char *page_time(struct page *page, wall_time time)
{
    if (!time)
        return NULL;
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / SECOND);
    g_autofree char *text = local ? g_date_time_format(local, "%F %T %Z") : NULL;
    return page_printf(page, "%s", text ? text : "");
}

const char *page_length(struct page *page, millis length)
{
    static const struct {
        millis from, unit;
        const char *phrase;
    } units[] = {
        {3 * DAY, DAY, PHRASE("{1} days")},      {2 * HOUR, HOUR, PHRASE("{1} h")},
        {2 * MINUTE, MINUTE, PHRASE("{1} min")}, {SECOND, SECOND, PHRASE("{1} s")},
        {INT64_MIN, 1, PHRASE("{1} ms")},
    };
    size_t i = 0;
    while (length < units[i].from)
        i++;
    return say(page, units[i].phrase,
               page_number(page, (MAX(length, 0) + units[i].unit / 2) / units[i].unit));
}

void page_hidden_field(struct page *page, const char *name, const char *value)
{
    html(page->out, "<input type='hidden' name='%s' value='%s'>", name, value);
}

void page_open_form(struct page *page, const char *name)
{
    const struct exchange *exchange = page->exchange;
    const char *back =
        exchange_is(exchange, "GET") ? exchange->target + 1 : exchange_field(exchange, "back");
    html(page->out, "<form method='post' action='%s'>", name);
    page_hidden_field(page, "back", back ? back : "");
    if (!exchange->access)
        return;
    g_autofree char *session = exchange_cookie(exchange, SESSION_COOKIE);
    g_autofree char *key = session_form_key(exchange->access, session);
    page_hidden_field(page, "key", key);
}

const struct rule *first_alerting_rule(const struct config *config)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            return &config->rules[i];
    return NULL;
}

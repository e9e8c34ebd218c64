/* Finds a request's route, and checks its token and its fields. */
#include "api.h"

#include "alertd/core/document.h"
#include "api_answers.h"
#include "calls.h"
#include "credentials.h"
#include "guard.h"
#include "hosting.h"

#include <string.h>

static exchange_step act;

static const struct api_route {
    const char *method, *path;
    const char *options; /* the fields that it takes beside those of the path */
    enum lane_name lane;
    exchange_step *answer;
    const char *command; /* with `call`, for act() */
    action_call *call;
} routes[] = {
    {"GET", "/status", "", LANE_STATUS, .answer = api_status},
    {"GET", "/report", "since until total", LANE_SLOW, .answer = api_report},
    {"GET", "/report/run-outs", "since until notice", LANE_SLOW, .answer = api_run_outs},
    {"GET", "/preview/{rule}", "account", LANE_SLOW, .answer = api_preview},
    {"GET", "/accounts/{account}", "", LANE_QUICK, .answer = api_account},
    {"GET", "/accounts/{account}/warned", "notice at rule", LANE_QUICK, .answer = api_warned},
    {"GET", "/deliveries", HISTORY_FIELDS, LANE_QUICK, .answer = api_deliveries},
    {"GET", "/openapi.json", "", LANE_NONE, .answer = api_description},
    {"POST", "/events", "", LANE_QUICK, .answer = api_emit},
    {"PUT", "/accounts/{account}/mutes/{channel}", "for topic", LANE_QUICK, act, "mute", call_mute},
    {"DELETE", "/accounts/{account}/mutes/{channel}", "topic", LANE_QUICK, act, "unmute",
     call_unmute},
    {"POST", "/accounts/{account}/reset", "rule channel", LANE_QUICK, act, "reset", call_reset},
    {"POST", "/deliveries/{delivery}/retry", "", LANE_QUICK, act, "retry", call_retry},
    {"POST", "/deliveries/{delivery}/cancel", "", LANE_QUICK, act, "cancel", call_cancel},
    {"POST", "/deliveries/retry", FILTER_FIELDS " at_most", LANE_SLOW, act, "retry",
     call_retry_all},
    {"POST", "/deliveries/cancel", FILTER_FIELDS " at_most", LANE_SLOW, act, "cancel",
     call_cancel_all},
    {"POST", "/rules/{rule}/release", "at_most held_since", LANE_QUICK, act, "release",
     call_release},
    {"POST", "/channels/{channel}/clear", "", LANE_QUICK, act, "clear", call_clear},
};

static void act(struct exchange *exchange)
{
    const struct api_route *route = exchange->route;
    json_t *result =
        calls_act(exchange, (struct action){route->command, route->call,
                                            .once = exchange_header(exchange, "idempotency-key")});
    if (result)
        api_reply(exchange, MHD_HTTP_OK, result);
}

static void word_refusal(struct exchange *exchange, const char *reason)
{
    api_reply(exchange, exchange->status, json_pack("{ss}", "error", reason));
}

static bool authenticate(struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *header = exchange_header(exchange, "authorization");
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0) {
        exchange_add_header(exchange, "WWW-Authenticate", "Bearer");
        return exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                               "send the header Authorization: Bearer TOKEN");
    }
    g_autofree char *token = g_strstrip(g_strdup(header + strlen(scheme)));
    return guard_admit(hosting_guard(exchange->hosting), exchange,
                       access_by_token(exchange->config, token));
}

static bool find_route(struct exchange *exchange)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const struct api_route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        g_autofree char *pattern = g_strconcat(API_ROOT, route->path, NULL);
        if (!exchange_is_at(exchange, pattern))
            continue;
        if (exchange_is(exchange, route->method)) {
            exchange->route = route;
            return true;
        }
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    }
    if (allowed->len)
        exchange_refuse_method(exchange, allowed->str);
    else
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
                        "there is no such route; " API_ROOT "/openapi.json lists them");
    return false;
}

/* An action's options may also come as a JSON object. */
static bool read_body_fields(struct exchange *exchange)
{
    json_auto_t *body = json_loadb(exchange->body->str, exchange->body->len, 0, NULL);
    bool is_sound = json_is_object(body);
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        const json_t *value = json_object_iter_value(at);
        bool is_count = g_str_equal(json_object_iter_key(at), "at_most");
        is_sound = is_sound && (json_is_string(value) || (is_count && json_is_integer(value)));
        g_hash_table_insert(exchange->fields, g_strdup(json_object_iter_key(at)),
                            json_is_integer(value) ? g_strdup_printf("%" JSON_INTEGER_FORMAT,
                                                                     json_integer_value(value))
                                                   : g_strdup(json_string_value(value)));
    }
    return is_sound ||
           exchange_refuse(
               exchange, MHD_HTTP_BAD_REQUEST,
               "the body must be empty, or a JSON object of strings; at_most may be a number");
}

/* A misspelt filter would otherwise widen the answer, or the action, in silence. */
static bool check_options(struct exchange *exchange, const char *options)
{
    g_auto(GStrv) known = g_strsplit(options, " ", -1);
    g_autofree char *list = g_strjoinv(", ", known);
    GHashTableIter fields;
    g_hash_table_iter_init(&fields, exchange->fields);
    for (void *name; g_hash_table_iter_next(&fields, &name, NULL);)
        if (!g_strv_contains((const char *const *)known, name))
            return exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                                   "there is no parameter %s; this route takes %s", (char *)name,
                                   *list ? list : "none");
    return true;
}

static void read_path_fields(struct exchange *exchange, const char *path)
{
    g_autofree char *pattern = g_strconcat(API_ROOT, path, NULL);
    g_auto(GStrv) segments = g_strsplit(pattern + 1, "/", -1);
    for (size_t i = 0; segments[i]; i++)
        if (*segments[i] == '{')
            g_hash_table_insert(exchange->fields,
                                g_strndup(segments[i] + 1, strlen(segments[i]) - 2),
                                g_strdup(exchange->path[i]));
}

static void begin(struct exchange *exchange)
{
    const struct api_route *route = exchange->route;
    if (!exchange_read_fields(exchange, false) ||
        (route->call && exchange->body->len > 0 && !read_body_fields(exchange)) ||
        !check_options(exchange, route->options))
        return;
    read_path_fields(exchange, route->path);
    exchange_then(exchange, route->lane, route->answer);
}

void api_admit(struct exchange *exchange)
{
    exchange->word_refusal = word_refusal;
    exchange->most_bytes = DOCUMENT_MAX_BYTES;
    if (!authenticate(exchange) || !find_route(exchange))
        return;
    if (exchange_is(exchange, "GET") || exchange->access->may_act)
        exchange_then(exchange, LANE_NONE, begin);
    else
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                        "[access %s] may only read; this needs role = act", exchange->access->name);
}

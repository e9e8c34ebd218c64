/* Finds a request's page or action, and checks who may have it. */
#include "console.h"

#include "../calls.h"
#include "mute_forms.h"
#include "outcome.h"
#include "pages.h"
#include "refusal.h"
#include "session.h"

#define MOST_FORM_BYTES ((size_t)64 << 10)

static const unsigned char stylesheet[] = {
#include "assets/console.css.inc"
};
static const unsigned char icon[] = {
#include "assets/icon.svg.inc"
};

enum right {
    ANYONE,
    READERS,
    ACTORS,
};

static exchange_step send_stylesheet, send_icon, act;

static const struct console_route {
    const char *method, *path;
    enum right right;
    enum lane_name lane;
    exchange_step *answer;
    action_call *call; /* for act() */
    page_part *show_filters;
} routes[] = {
    {"GET", "/", READERS, LANE_QUICK, .answer = overview_page},
    {"GET", "/account", READERS, LANE_QUICK, .answer = account_page},
    {"GET", "/deliveries", READERS, LANE_QUICK, deliveries_page,
     .show_filters = deliveries_filters},
    {"GET", "/delivery", READERS, LANE_QUICK, .answer = delivery_page},
    {"GET", "/message", READERS, LANE_QUICK, .answer = message_frame},
    {"GET", "/rule", READERS, LANE_SLOW, .answer = rule_page},
    {"GET", "/report", READERS, LANE_SLOW, report_page, .show_filters = report_filters},
    {"GET", "/report.csv", READERS, LANE_SLOW, report_download, .show_filters = report_filters},
    {"GET", "/run-outs", READERS, LANE_SLOW, .answer = run_outs_page},
    {"GET", "/console.css", ANYONE, LANE_NONE, .answer = send_stylesheet},
    {"GET", "/icon.svg", ANYONE, LANE_NONE, .answer = send_icon},
    {"POST", "/sign-in", ANYONE, LANE_NONE, .answer = session_sign_in},
    {"POST", "/language", ANYONE, LANE_NONE, .answer = session_choose_language},
    {"POST", "/sign-out", ANYONE, LANE_NONE, .answer = session_sign_out},
    {"POST", "/mute", ACTORS, LANE_QUICK, act, .call = submit_mute},
    {"POST", "/unmute", ACTORS, LANE_QUICK, act, .call = submit_unmute},
    {"POST", "/reset", ACTORS, LANE_QUICK, act, .call = call_reset},
    {"POST", "/retry", ACTORS, LANE_QUICK, act, .call = call_retry},
    {"POST", "/cancel", ACTORS, LANE_QUICK, act, .call = call_cancel},
    {"POST", "/retry-all", ACTORS, LANE_SLOW, act, .call = call_retry_all},
    {"POST", "/cancel-all", ACTORS, LANE_SLOW, act, .call = call_cancel_all},
    {"POST", "/clear", ACTORS, LANE_QUICK, act, .call = call_clear},
    {"POST", "/release", ACTORS, LANE_QUICK, act, .call = call_release},
};

static void send_asset(struct exchange *exchange, const char *type, const unsigned char *bytes)
{
    exchange_add_header(exchange, "Cache-Control", "max-age=600");
    g_string_append(exchange_reply(exchange, MHD_HTTP_OK, type), (const char *)bytes);
}

static void send_stylesheet(struct exchange *exchange)
{
    send_asset(exchange, "text/css; charset=utf-8", stylesheet);
}

static void send_icon(struct exchange *exchange)
{
    send_asset(exchange, "image/svg+xml", icon);
}

static void act(struct exchange *exchange)
{
    const struct console_route *route = exchange->route;
    g_autofree char *name = g_strndup(route->path + 1, strcspn(route->path + 1, "-"));
    json_auto_t *result =
        calls_act(exchange, (struct action){name, route->call, exchange_field(exchange, "once"),
                                            outcome_word});
    g_autofree char *outcome = result ? outcome_cookie(exchange, result) : NULL;
    if (result)
        session_confirm(exchange, outcome);
}

static void word_refusal(struct exchange *exchange, const char *reason)
{
    const struct console_route *route = exchange->route;
    send_refusal(exchange, reason, route->show_filters);
}

static void begin(struct exchange *exchange)
{
    const struct console_route *route = exchange->route;
    bool is_form = exchange_is(exchange, "POST");
    if (!exchange_read_fields(exchange, is_form) ||
        (route->right != ANYONE && !session_resume(exchange)))
        return;
    if (is_form &&
        (session_is_foreign(exchange) || (route->right != ANYONE && !session_sent_form(exchange))))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, "the form is not from this console's page");
    else if (route->right == ACTORS && !exchange->access->may_act)
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, "[access %s] may only read",
                        exchange->access->name);
    else
        exchange_then(exchange, route->lane, route->answer);
}

void console_admit(struct exchange *exchange)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (exchange_is_at(exchange, routes[i].path))
            exchange->route = &routes[i];
    const struct console_route *route = exchange->route;
    if (!route) {
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is nothing at this address");
    } else if (!exchange_is(exchange, route->method)) {
        exchange_refuse_method(exchange, route->method);
    } else {
        exchange->word_refusal = word_refusal;
        exchange->is_from_form = true;
        exchange->most_bytes = MOST_FORM_BYTES;
        exchange_then(exchange, LANE_NONE, begin);
    }
}

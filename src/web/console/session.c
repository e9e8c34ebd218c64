#include "session.h"

#include "../credentials.h"
#include "../guard.h"
#include "../hosting.h"
#include "widgets.h"

#include <inttypes.h>

/* With no Path, a cookie belongs to whatever folder a proxy gives the console. Lax, not Strict, so
 * that a link in a support ticket opens. */
static void set_cookie(struct exchange *exchange, const char *name, const char *value, millis life)
{
    bool is_tls = g_strcmp0(exchange_header(exchange, "x-forwarded-proto"), "https") == 0 ||
                  (exchange_header(exchange, "origin") &&
                   g_str_has_prefix(exchange_header(exchange, "origin"), "https:"));
    exchange_add_header(exchange, "Set-Cookie",
                        "%s=%s; Max-Age=%" PRId64 "; HttpOnly; SameSite=Lax%s", name, value,
                        life / SECOND, is_tls ? "; Secure" : "");
}

/* Whatever `back` holds, after "./" it is an address of this console. */
static void go_back(struct exchange *exchange, const char *back)
{
    g_autofree char *escaped = g_uri_escape_string(back ? back : "", "?&=%+", false);
    exchange_add_header(exchange, "Location", "./%s", escaped);
    exchange_reply_text(exchange, MHD_HTTP_SEE_OTHER, "");
}

void session_ask_for_token(struct page *page, unsigned status, const char *complaint)
{
    g_autofree char *session = exchange_cookie(page->exchange, SESSION_COOKIE);
    if (session && status == MHD_HTTP_UNAUTHORIZED)
        set_cookie(page->exchange, SESSION_COOKIE, "", 0);
    html(page->out,
         "<div class='card door stack'><span class='brand'><img src='icon.svg' alt='' width='24' "
         "height='24'>alertd</span>");
    show_heading(page, say(page, "Sign in"),
                 say(page, "Ask whoever runs alertd for an access token."));
    if (complaint)
        html(page->out, "<div class='notice bad' role='alert'><strong>%s</strong></div>",
             complaint);
    page_open_form(page, "sign-in");
    html(page->out,
         "<div class='stack'><label>%s<input type='password' name='token' required autofocus "
         "autocomplete='current-password'></label><button class='primary'>%s</button></div>"
         "</form></div>",
         say(page, "Access token"), say(page, "Sign in"));
    page_send(page, status, say(page, "Sign in"));
}

bool session_resume(struct exchange *exchange)
{
    g_autofree char *session = exchange_cookie(exchange, SESSION_COOKIE);
    if (session)
        return guard_admit(hosting_guard(exchange->hosting), exchange,
                           access_by_session(exchange->config, session, clock_wall()));
    OWNED(page) page = page_new(exchange);
    bool is_front_door = !exchange->path[0];
    if (!is_front_door)
        exchange_add_header(exchange, "WWW-Authenticate", "Bearer");
    session_ask_for_token(page, is_front_door ? MHD_HTTP_OK : MHD_HTTP_UNAUTHORIZED, NULL);
    return false;
}

bool session_is_foreign(const struct exchange *exchange)
{
    const char *site = exchange_header(exchange, "sec-fetch-site");
    return site && !g_str_equal(site, "same-origin");
}

bool session_sent_form(const struct exchange *exchange)
{
    g_autofree char *session = exchange_cookie(exchange, SESSION_COOKIE);
    return session_owns_form(exchange->access, session, exchange_field(exchange, "key"));
}

void session_sign_in(struct exchange *exchange)
{
    const char *token = exchange_field(exchange, "token");
    if (!guard_admit(hosting_guard(exchange->hosting), exchange,
                     access_by_token(exchange->config, token ? token : "")))
        return;
    g_autofree char *session = session_issue(exchange->access, clock_wall());
    set_cookie(exchange, SESSION_COOKIE, session, SESSION_LENGTH);
    go_back(exchange, exchange_field(exchange, "back"));
}

void session_sign_out(struct exchange *exchange)
{
    set_cookie(exchange, SESSION_COOKIE, "", 0);
    go_back(exchange, NULL);
}

void session_choose_language(struct exchange *exchange)
{
    bool is_chinese = g_strcmp0(exchange_field(exchange, "to"), "zh") == 0;
    set_cookie(exchange, LANGUAGE_COOKIE, is_chinese ? "zh" : "en", 365 * DAY);
    go_back(exchange, exchange_field(exchange, "back"));
}

void session_confirm(struct exchange *exchange, const char *done)
{
    set_cookie(exchange, DONE_COOKIE, done, MINUTE);
    go_back(exchange, exchange_field(exchange, "back"));
}

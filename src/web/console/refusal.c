#include "refusal.h"

#include "session.h"
#include "widgets.h"

#include <string.h>

struct advice {
    const char *title, *text;
};

static struct advice advise_on_outage(const char *reason)
{
    const char *later = PHRASE("Try again in a moment. The overview shows what is wrong.");
    if (g_str_has_prefix(reason, "this may have taken effect"))
        return (struct advice){PHRASE("It is not known whether that was done"),
                               PHRASE("Go back and reload the page to see how things stand.")};
    if (g_str_has_prefix(reason, "postgres: "))
        return (struct advice){PHRASE("PostgreSQL cannot be used"), later};
    if (strstr(reason, "Redis") || g_str_has_prefix(reason, "redis: "))
        return (struct advice){PHRASE("Redis cannot be used"), later};
    return (struct advice){PHRASE("This cannot be answered now"), later};
}

static struct advice advise(const struct exchange *exchange, const char *reason)
{
    switch (exchange->status) {
    case MHD_HTTP_BAD_REQUEST:
    case MHD_HTTP_CONTENT_TOO_LARGE:
        return (struct advice){PHRASE("That cannot be read"),
                               PHRASE("Correct what is named below, and try again.")};
    case MHD_HTTP_FORBIDDEN:
        return (struct advice){PHRASE("That is not allowed"),
                               PHRASE("Actions need a token with role = act, and a fresh page.")};
    case MHD_HTTP_NOT_FOUND:
        return (struct advice){
            PHRASE("Nothing was found"),
            exchange_field(exchange, "account")
                ? PHRASE("Check the spelling. A phone number is also found by its last six digits "
                         "or more.")
                : PHRASE("The link may be old. Find the account with the search at the top.")};
    case MHD_HTTP_CONFLICT:
        return (struct advice){PHRASE("That cannot be done now"),
                               PHRASE("Go back and reload the page to see how things stand.")};
    default:
        return advise_on_outage(reason);
    }
}

void send_refusal(struct exchange *exchange, const char *reason, page_part *show_filters)
{
    OWNED(page) page = page_new(exchange);
    unsigned status = exchange->status;
    if (status == MHD_HTTP_UNAUTHORIZED) {
        session_ask_for_token(page, status,
                              exchange_is_at(exchange, "/sign-in")
                                  ? say(page, "That token is wrong.")
                                  : say(page, "Your session has ended."));
        return;
    }
    if (status == MHD_HTTP_TOO_MANY_REQUESTS) {
        session_ask_for_token(page, status,
                              say(page, "Too many wrong tokens were tried. Wait a moment."));
        return;
    }
    struct advice advice = advise(exchange, reason);
    show_heading(page, say(page, advice.title), say(page, advice.text));
    html(page->out, "<div class='notice %s' role='alert'><p>%s</p></div>",
         status < 500 ? PLAIN : BAD, page_reason(page, reason));
    const char *back = exchange_field(exchange, "back");
    if (back && exchange->access)
        html(page->out, "<div><a class='button' href='./%s'>%s</a></div>", back,
             say(page, "See how things stand"));
    /* The filters name the config's rules and channels, which are not for strangers. */
    if (show_filters && exchange->access) {
        card_open(page, NULL, NULL);
        show_filters(page);
        card_close(page);
    }
    page_send(page, status, say(page, advice.title));
}

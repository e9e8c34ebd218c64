/* The page has no link and loads nothing, and its form posts to its own address. So it works
 * under any path that a proxy gives it. */
#include "unsubscribe_page.h"

#include "alertd/core/phrases.h"
#include "alertd/feedback/unsubscribe.h"
#include "alertd/ops/ops.h"
#include "hosting.h"
#include "html.h"

/* A mail program's one-click request is a form with one short field. */
#define MOST_BYTES 4096

static const char stylesheet[] = {
#include "assets/unsubscribe.css.inc"
};

/* SVG paths. */
#define BELL "M4 18l2-3v-5a6 6 0 0 1 12 0v5l2 3zM10 21h4"
#define TICK "M5 13l5 5L19 7"
#define EXCLAMATION "M12 5v9m0 5v.1"

/* Each text is a phrase's key, or NULL for none. */
struct view {
    const char *icon;
    const char *title, *text, *button;
    bool button_undoes;
};

static const struct view question = {BELL, "unsubscribe.title", "unsubscribe.question",
                                     "unsubscribe.button", false};
static const struct view done = {TICK, "unsubscribe.done_title", "unsubscribe.done",
                                 "unsubscribe.undo", true};
static const struct view undone = {BELL, .title = "unsubscribe.undone_title",
                                   .text = "unsubscribe.undone"};
static const struct view invalid = {EXCLAMATION, .title = "unsubscribe.invalid_title",
                                    .text = "unsubscribe.invalid"};
static const struct view unavailable = {EXCLAMATION, .title = "unsubscribe.title",
                                        .text = "unsubscribe.unavailable"};

/* The content policy admits the inline stylesheet by its hash. */
static char *style_policy(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const unsigned char *)stylesheet, -1);
    unsigned char digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *hash = g_base64_encode(digest, sizeof digest);
    return g_strdup_printf("style-src 'sha256-%s'; img-src data:", hash);
}

/* Without the customer's `locale`, the browser's will do. */
static void show(struct exchange *exchange, unsigned status, const struct view *view,
                 const char *locale)
{
    g_autofree char *language = *locale ? g_strdup(locale) : html_reader_locale(exchange);
    g_autofree char *policy = style_policy();
    const char *title = phrase(language, view->title);
    GString *out = html_reply(exchange, status, phrase(language, "language"), title, policy);
    g_string_append_printf(out, "<link rel='icon' href='data:,'><style>%s</style>", stylesheet);
    html(out,
         "</head><body><main><svg viewBox='0 0 24 24' aria-hidden='true'><path d='%s'/></svg>"
         "<h1>%s</h1><p>%s</p>",
         view->icon, title, phrase(language, view->text));
    if (view->button)
        html(out, "<form method='post'><button name='do' value='%s'>%s</button></form>",
             view->button_undoes ? "undo" : "unsubscribe", phrase(language, view->button));
    html(out, "</main></body></html>");
}

static void word_refusal(struct exchange *exchange, const char *reason G_GNUC_UNUSED)
{
    show(exchange, exchange->status, exchange->status < 500 ? &invalid : &unavailable, "");
}

/* Mail programs post their one click in several encodings, so any POST but an undo mutes. */
static enum unsubscribe_action read_action(const struct exchange *exchange)
{
    if (exchange_is(exchange, "GET"))
        return UNSUBSCRIBE_LOOK;
    return g_str_equal(exchange->body->str, "do=undo") ? UNSUBSCRIBE_UNDO : UNSUBSCRIBE_MUTE;
}

static void act(struct exchange *exchange)
{
    enum unsubscribe_action action = read_action(exchange);
    struct subscription_state state = {0};
    g_autoptr(GError) error = NULL;
    struct link_key key;
    hosting_link_key(exchange->hosting, &key);
    if (!unsubscribe_act(exchange->config, exchange->ops->ledger, &key, exchange->path[1], action,
                         &state, &error)) {
        exchange_refuse(exchange,
                        error->code == ERROR_INVALID ? MHD_HTTP_NOT_FOUND
                                                     : MHD_HTTP_SERVICE_UNAVAILABLE,
                        "%s", error->message);
        return;
    }
    const struct view *subscribed = action == UNSUBSCRIBE_UNDO ? &undone : &question;
    show(exchange, MHD_HTTP_OK, state.is_muted ? &done : subscribed, state.locale);
}

void unsubscribe_page_admit(struct exchange *exchange)
{
    exchange->word_refusal = word_refusal;
    exchange->most_bytes = MOST_BYTES;
    struct link_key key;
    if (!exchange_is_at(exchange, "/unsubscribe/{token}"))
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "the unsubscribe link is not whole");
    else if (!exchange_is(exchange, "GET") && !exchange_is(exchange, "POST"))
        exchange_refuse_method(exchange, "GET, POST");
    else if (!hosting_link_key(exchange->hosting, &key))
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "alertd waits for the ledger");
    else if (!unsubscribe_knows(exchange->config, &key, exchange->path[1]))
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "no such link");
    else
        exchange_then(exchange, LANE_PUBLIC, act);
}

/* The page has no link and loads nothing, and its form posts to its own address. So it works
 * under any path that a proxy gives it. */
#include "unsubscribe_page.h"

#include "alertd/config/opt_outs.h"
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
    const char *title, *text;
    const char *topic_label; /* without one, the page says nothing of the link */
    bool asks, offers_undo;
};

static const struct view question = {BELL, "unsubscribe.title", "unsubscribe.question",
                                     "unsubscribe.stops", .asks = true};
static const struct view done = {TICK, "unsubscribe.done_title", "unsubscribe.done",
                                 "unsubscribe.stopped", .offers_undo = true};
static const struct view undone = {BELL, "unsubscribe.undone_title", "unsubscribe.undone",
                                   .topic_label = "unsubscribe.resumes"};
static const struct view blocked = {EXCLAMATION, "unsubscribe.blocked_title", "unsubscribe.blocked",
                                    .topic_label = "unsubscribe.stopped"};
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

static void show_fact(GString *out, const char *language, const char *label, const char *value)
{
    if (value)
        html(out, "<dt>%s</dt><dd>%s</dd>", phrase(language, label), value);
}

static const char *topic_in_words(const char *language, const char *topic)
{
    if (!topic)
        return phrase(language, "unsubscribe.all");
    return g_str_equal(topic, TOPIC_ALERTS) ? phrase(language, "unsubscribe.alerts") : topic;
}

static void show_facts(GString *out, const char *language, const struct view *view,
                       const struct subscription_state *state)
{
    html(out, "<dl>");
    show_fact(out, language, "unsubscribe.from", state->sender);
    show_fact(out, language, "unsubscribe.to", state->address);
    show_fact(out, language, view->topic_label, topic_in_words(language, state->topic));
    html(out, "<dt>%s</dt>", phrase(language, "unsubscribe.goes_on"));
    for (guint i = 0; i < state->other_topics->len; i++)
        html(out, "<dd>%s</dd>", topic_in_words(language, state->other_topics->pdata[i]));
    html(out, "<dd>%s</dd></dl>", phrase(language, "unsubscribe.elsewhere"));
}

/* Undo stands well below where the first button stood, so that a double tap does not hit it. */
static void show_choice(GString *out, const char *language, const struct view *view)
{
    static const char button[] =
        "<form method='post'><button name='do' value='%s'>%s</button></form>";
    if (view->asks)
        html(out, button, "unsubscribe", phrase(language, "unsubscribe.button"));
    html(out, "<p class='%s'>%s</p>", view->offers_undo ? "outcome" : "",
         phrase(language, view->text));
    if (view->offers_undo)
        html(out, button, "undo", phrase(language, "unsubscribe.undo"));
}

/* Without the customer's locale, the browser's will do. */
static void show(struct exchange *exchange, unsigned status, const struct view *view,
                 const struct subscription_state *state)
{
    g_autofree char *language =
        state->locale ? g_strdup(state->locale) : html_reader_locale(exchange);
    g_autofree char *policy = style_policy();
    const char *title = phrase(language, view->title);
    GString *out = html_reply(exchange, status, phrase(language, "language"), title, policy);
    g_string_append_printf(out, "<link rel='icon' href='data:,'><style>%s</style>", stylesheet);
    html(out,
         "</head><body><main><svg viewBox='0 0 24 24' aria-hidden='true'><path d='%s'/></svg>"
         "<h1>%s</h1>",
         view->icon, title);
    if (view->topic_label && state->other_topics)
        show_facts(out, language, view, state);
    show_choice(out, language, view);
    html(out, "</main></body></html>");
}

static void word_refusal(struct exchange *exchange, const char *reason G_GNUC_UNUSED)
{
    show(exchange, exchange->status, exchange->status < 500 ? &invalid : &unavailable,
         &(struct subscription_state){0});
}

/* One whom staff have muted is asked all the same: their opt-out outlasts that mute. */
static const struct view *view_of(const struct subscription_state *state,
                                  enum unsubscribe_action action)
{
    if (state->is_unsubscribed)
        return &done;
    if (action != UNSUBSCRIBE_UNDO)
        return &question;
    return state->is_blocked ? &blocked : &undone;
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
    if (unsubscribe_act(exchange->config, exchange->ops->ledger, &key, exchange->path[1], action,
                        &state, &error))
        show(exchange, MHD_HTTP_OK, view_of(&state, action), &state);
    else
        exchange_refuse(exchange,
                        error->code == ERROR_INVALID ? MHD_HTTP_NOT_FOUND
                                                     : MHD_HTTP_SERVICE_UNAVAILABLE,
                        "%s", error->message);
    subscription_state_clear(&state);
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
    else if (!unsubscribe_knows(&key, exchange->path[1]))
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "no such link");
    else
        exchange_then(exchange, LANE_PUBLIC, act);
}

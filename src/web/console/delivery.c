/* One message: its story, its text, and what can be done about it. */
#include "../calls.h"
#include "alertd/ops/names.h"
#include "figures.h"
#include "pages.h"
#include "timeline.h"
#include "vocabulary.h"

static const struct column_style recipient_columns[] = {
    {PHRASE("To"), NULL},
    {PHRASE("Status"), NULL},
    {PHRASE("Reply"), "wide"},
    {0},
};

static void show_actions(struct page *page, const struct delivery_report *delivery)
{
    static const char *const beyond_retry[] = {"sent", "imported", "queued", NULL};
    bool has_rest_of_list = g_str_equal(delivery->status, "sent") && delivery->next_at;
    bool may_retry = has_rest_of_list || !g_strv_contains(beyond_retry, delivery->status);
    if (!page->exchange->access->may_act || (!may_retry && !delivery->next_at))
        return;
    html(page->out, "<div class='part'><div class='row'>");
    if (may_retry) {
        confirmation_open(page, "retry", say(page, "Retry…"),
                          g_str_equal(delivery->status, "unknown")
                              ? say(page, "It may have arrived already, so the customer may get it "
                                          "twice.")
                              : say(page, "The account is read again, and the message goes only "
                                          "if it is still due."));
        page_hidden_field(page, "delivery", delivery->id);
        confirmation_close(page, say(page, "Try again"));
    }
    if (delivery->next_at) {
        confirmation_open(page, "cancel", say(page, "Cancel…"),
                          say(page, "If the account is still due, the next scan queues a new "
                                    "message. Mute the account to prevent that."));
        page_hidden_field(page, "delivery", delivery->id);
        confirmation_close(page, say(page, "Cancel this message"));
    }
    html(page->out, "</div></div>");
}

static void show_recipients(struct page *page, const GArray *recipients)
{
    struct grid grid = grid_open(page, recipient_columns);
    for (unsigned i = 0; i < recipients->len; i++) {
        const struct recipient_report *one = &g_array_index(recipients, struct recipient_report, i);
        struct term term = delivery_term(page, one->status, one->remote_state);
        grid_text(&grid, one->address);
        grid_cell(&grid);
        show_badge(page, term.tone, term.label);
        grid_cell(&grid);
        show_detail(page, page_reason(page, one->reply));
    }
    grid_close(&grid);
}

static void show_story(struct page *page, const struct delivery_report *delivery)
{
    card_open(page, say(page, "What happened"), NULL);
    OWNED(timeline) timeline = timeline_new(page);
    timeline_add_delivery(timeline, delivery);
    timeline_show(timeline, false);
    if (delivery->recipients->len > 1)
        show_recipients(page, delivery->recipients);
    show_actions(page, delivery);
    card_close(page);
}

static void show_text(struct page *page, const struct delivery_report *delivery)
{
    card_open(page, say(page, "What it said"), NULL);
    if (delivery->subject || delivery->text || delivery->html) {
        html(page->out, "<div class='part'>");
        show_message(page, delivery->subject, delivery->text,
                     delivery->html ? page_link(page, "message", "id", delivery->id) : NULL);
        html(page->out, "</div>");
    } else {
        show_empty(page, say(page, "No text is kept"),
                   say(page, "With keep_text = yes on the channel, the words of each message are "
                             "kept once it is sent."));
    }
    card_close(page);
}

static void show_facts(struct page *page, const struct delivery_report *delivery)
{
    const struct config *config = page->config;
    card_open(page, say(page, "Details"), NULL);
    html(page->out, "<dl class='facts'>");
    show_fact(page, say(page, "Account"), delivery->account,
              owner_link(page, delivery->origin, delivery->account));
    show_fact(page, say(page, "To"), delivery->address, NULL);
    show_fact(page, say(page, "Channel"), names_show_channel(config, delivery->channel), NULL);
    show_fact(page, say(page, "Rule"), names_show_origin(config, delivery->origin), NULL);
    show_fact(page, say(page, "Level"), delivery->level, NULL);
    show_figures(page, config_kind_in_ledger(config, delivery->origin),
                 (struct figures){.balance = delivery->balance, .threshold = delivery->threshold});
    show_fact(page, say(page, "SMS segments"),
              delivery->segments ? page_number(page, delivery->segments) : NULL, NULL);
    show_fact(page, say(page, "Attempts"), page_number(page, delivery->attempts), NULL);
    show_fact(page, say(page, "Next try"), page_time(page, delivery->next_at), NULL);
    show_fact(page, say(page, "Seen healthy"), page_time(page, delivery->recovered_at), NULL);
    show_fact(page, say(page, "Provider's id"), delivery->reference, NULL);
    show_fact(page, say(page, "Event"), delivery->event, NULL);
    html(page->out, "</dl>");
    card_close(page);
}

void delivery_page(struct exchange *exchange)
{
    OWNED(history) history = NULL;
    const struct delivery_report *delivery = calls_find_delivery(exchange, &history);
    if (!delivery)
        return;
    OWNED(page) page = page_new(exchange);
    const char *title = say(page, "Delivery {1}", delivery->id);
    struct term term = delivery_term(page, delivery->status, delivery->remote_state);
    show_heading(page, title, NULL);
    show_notice(page, term.tone, term.label, NULL, term.meaning);
    html(page->out, "<div class='columns'><div class='stack'>");
    show_story(page, delivery);
    show_text(page, delivery);
    html(page->out, "</div>");
    show_facts(page, delivery);
    html(page->out, "</div>");
    page_send(page, MHD_HTTP_OK, title);
}

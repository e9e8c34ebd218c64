/* Was this customer warned, and if not, why? */
#include "../calls.h"
#include "episode.h"
#include "pages.h"
#include "standing.h"
#include "vocabulary.h"

#define MOST_DELIVERIES "30"

static bool show_account(struct page *page, const char *id, GError **error)
{
    const struct ops *ops = page->exchange->ops;
    OWNED(explanation) explanation = explanation_make(ops, id, error);
    struct history_query query = {.id = id, .limit = MOST_DELIVERIES};
    OWNED(history) history = explanation ? history_open(ops, &query, error) : NULL;
    const GArray *deliveries = history ? history_next(history, error) : NULL;
    if (!deliveries)
        return false;
    const char *title = say(page, "Account {1}", id);
    show_heading(page, title, explanation_name(explanation));
    show_answer(page, explanation, deliveries);
    show_notes(page, explanation->notes);
    /* On a phone the standing comes first, and on a desk it stands to the right. */
    html(page->out, "<div class='columns'><div class='stack aside'>");
    show_standing(page, explanation);
    html(page->out, "</div><div class='stack'>");
    show_episodes(page, explanation, deliveries);
    if (history_more(history))
        html(page->out, "<div><a class='button' href='%s'>%s</a></div>",
             page_link(page, "deliveries", "account", id), say(page, "All of its deliveries"));
    html(page->out, "</div></div>");
    page_send(page, MHD_HTTP_OK, title);
    return true;
}

static void show_choice(struct page *page, const GPtrArray *ids)
{
    const char *title = say(page, "Several accounts match");
    show_heading(page, title,
                 ids->len > EXPLAIN_MOST_ACCOUNTS ? say(page, "There are more; find those by id.")
                                                  : NULL);
    card_open(page, NULL, NULL);
    for (unsigned i = 0; i < MIN(ids->len, EXPLAIN_MOST_ACCOUNTS); i++) {
        g_autofree char *name = lookup_name(page->exchange->ops, ids->pdata[i]);
        html(page->out, "<div class='part'><div class='row'>");
        show_link(page, account_link(page, ids->pdata[i]), say(page, "Account {1}", ids->pdata[i]));
        show_detail(page, name);
        html(page->out, "</div></div>");
    }
    card_close(page);
    page_send(page, MHD_HTTP_OK, title);
}

void account_page(struct exchange *exchange)
{
    g_autoptr(GPtrArray) ids = calls_find_accounts(exchange, LEDGER_REQUIRED);
    if (!ids)
        return;
    OWNED(page) page = page_new(exchange);
    g_autoptr(GError) error = NULL;
    if (ids->len > 1)
        show_choice(page, ids);
    else if (!show_account(page, ids->pdata[0], &error))
        calls_fail(exchange, error);
}

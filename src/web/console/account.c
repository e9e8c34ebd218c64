/* Was this customer warned, and if not, why? */
#include "../calls.h"
#include "alertd/ops/names.h"
#include "pages.h"
#include "standing.h"
#include "timeline.h"
#include "vocabulary.h"

#define MOST_DELIVERIES "30"
/* A channel that failed this soon after another got through left nobody unwarned. */
#define SAME_OCCASION HOUR

static bool may_have_arrived(const struct delivery_report *delivery)
{
    static const char *const left[] = {"sent", "imported", NULL};
    return g_strv_contains(left, delivery->status) &&
           g_strcmp0(delivery->remote_state, "failed") != 0;
}

static wall_time time_of(const struct delivery_report *delivery)
{
    return delivery->done_at ? delivery->done_at : delivery->created_at;
}

/* The last alert that went out, and apart from it the last that did not. */
struct last_alerts {
    const struct delivery_report *warning, *miss;
};

static void find_last_alerts(const struct config *config, const GArray *deliveries,
                             struct last_alerts *last)
{
    for (unsigned i = 0; i < deliveries->len; i++) {
        const struct delivery_report *each = &g_array_index(deliveries, struct delivery_report, i);
        const struct delivery_report **slot = may_have_arrived(each) ? &last->warning : &last->miss;
        if (config_rule_in_ledger(config, each->origin) &&
            (!*slot || time_of(each) > time_of(*slot)))
            *slot = each;
    }
}

/* An old warning must not pass for an answer to what happened later. */
static void show_warning(struct page *page, const struct delivery_report *warning,
                         wall_time missed_at)
{
    bool is_outdated = missed_at > time_of(warning) + SAME_OCCASION;
    show_notice(page, is_outdated ? WARY : GOOD,
                say(page, "Last warned by {1} at {2}",
                    names_show_channel(page->config, warning->channel),
                    page_time(page, time_of(warning))),
                NULL,
                is_outdated ? say(page, "A later warning, at {1}, has not reached the customer.",
                                  page_time(page, missed_at))
                            : delivery_term(page, warning->status, warning->remote_state).meaning);
}

static void show_answer(struct page *page, const struct explanation *explanation,
                        const GArray *deliveries)
{
    struct last_alerts last = {0};
    find_last_alerts(page->config, deliveries, &last);
    find_last_alerts(page->config, explanation->latest, &last);
    const struct skip_report *skip =
        explanation->skips->len ? &g_array_index(explanation->skips, struct skip_report, 0) : NULL;
    if (last.warning)
        show_warning(page, last.warning,
                     MAX(last.miss ? last.miss->created_at : 0, skip ? skip->since : 0));
    else if (last.miss)
        show_notice(page, WARY, say(page, "No warning is known to have reached this customer"),
                    NULL, delivery_term(page, last.miss->status, last.miss->remote_state).meaning);
    else if (skip)
        show_notice(page, WARY, say(page, "This customer was due, but was not warned"), NULL,
                    verdict_term(page, skip->verdict).meaning);
    else
        show_notice(page, PLAIN, say(page, "No warning is on record"), NULL,
                    say(page, "Each rule below says how the account stands now."));
}

static void show_past(struct page *page, const struct explanation *explanation,
                      const GArray *deliveries, bool has_more)
{
    OWNED(timeline) timeline = timeline_new(page);
    for (unsigned i = deliveries->len; i-- > 0;)
        timeline_add_delivery(timeline, &g_array_index(deliveries, struct delivery_report, i));
    for (unsigned i = 0; i < explanation->skips->len; i++)
        timeline_add_skip(timeline, &g_array_index(explanation->skips, struct skip_report, i));
    for (unsigned i = 0; i < explanation->mutes->len; i++)
        timeline_add_mute(timeline, &g_array_index(explanation->mutes, struct mute_report, i));
    for (unsigned i = explanation->replies->len; i-- > 0;)
        timeline_add_reply(timeline, &g_array_index(explanation->replies, struct reply_report, i));
    for (unsigned i = explanation->actions->len; i-- > 0;)
        timeline_add_action(timeline,
                            &g_array_index(explanation->actions, struct action_report, i));

    card_open(page, say(page, "Timeline"), say(page, "Newest first"));
    if (!timeline_show(timeline, true))
        show_empty(page, say(page, "Nothing has happened yet"),
                   say(page, "Alerts, and the reasons why none was sent, appear here once the "
                             "account is due."));
    if (has_more)
        html(page->out, "<div class='part'><a href='%s'>%s</a></div>",
             page_link(page, "deliveries", "account", explanation->id),
             say(page, "All of its deliveries"));
    card_close(page);
}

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
    html(page->out, "<div class='columns'>");
    show_past(page, explanation, deliveries, history_more(history) != NULL);
    html(page->out, "<div class='stack'>");
    show_standing(page, explanation);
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

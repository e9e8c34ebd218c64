/* What would go out now? */
#include "../calls.h"
#include "alertd/ops/status.h"
#include "figures.h"
#include "pages.h"
#include "vocabulary.h"

#include <inttypes.h>

static const struct column_style held_columns[] = {
    {PHRASE("Account"), "name"},
    {PHRASE("Name"), "wide"},
    {PHRASE("Standing"), "wide"},
    {0},
};

static void show_other_rules(struct page *page, const struct rule *shown)
{
    const struct config *config = page->config;
    if (config->rule_count < 2)
        return;
    html(page->out, "<nav class='tabs'>");
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        if (rule->channel_count > 0)
            show_tab(page, page_link(page, "rule", "rule", rule->name), rule->name, rule == shown);
    html(page->out, "</nav>");
}

static void show_faults(struct page *page, const struct preview *preview)
{
    for (unsigned i = 0; i < preview->warnings->len; i++)
        show_notice(page, WARY, say(page, "The config does not fit the data"),
                    preview->warnings->pdata[i], NULL);
    if (preview->gap)
        show_notice(page, BAD, say(page, "Some accounts could not be read"), preview->gap, NULL);
    if (preview->bad_rows.count)
        show_notice(page, BAD,
                    say(page, "Accounts whose data cannot be used: {1}",
                        page_number(page, preview->bad_rows.count)),
                    preview->bad_rows.examples, NULL);
    if (preview->unreadable_zones.count)
        show_notice(page, WARY,
                    say(page, "Accounts whose time zone cannot be read: {1}",
                        page_number(page, preview->unreadable_zones.count)),
                    preview->unreadable_zones.examples, NULL);
}

static void show_brake(struct page *page, const struct preview *preview,
                       const struct rule_report *report)
{
    const char *alerted = page_number(page, preview->alerted);
    html(page->out, "<div class='part'>");
    if (report->is_released)
        show_detail(page, say(page, "Released. The next scan passes the brake."));
    else
        show_notice(page, WARY,
                    report->held_since ? say(page, "The brake holds since {1}",
                                             page_time(page, report->held_since))
                                       : say(page, "The next scan will be held by the brake"),
                    NULL,
                    say(page, "{1} accounts are to be alerted, and the brake is set at {2}.",
                        alerted, page_number(page, preview->rule->brake)));
    if (report->held_since && !report->is_released && preview->alerted > 0 &&
        page->exchange->access->may_act) {
        confirmation_open(page, "release", say(page, "Release the brake…"),
                          say(page, "Make sure that the figures are right, and read the messages "
                                    "below. What is sent cannot be called back."));
        page_hidden_field(page, "rule", preview->rule->name);
        page_hidden_field(page, "at_most",
                          page_printf(page, "%" PRId64, preview_messages(preview)));
        page_hidden_field(page, "held_since", clock_format(report->held_since).text);
        confirmation_close(page, say(page, "Send {1} messages to {2} accounts",
                                     page_number(page, preview_messages(preview)), alerted));
    }
    html(page->out, "</div>");
}

static void show_summary(struct page *page, const struct preview *preview,
                         const struct rule_report *report)
{
    const struct rule *rule = preview->rule;
    card_open(page, NULL, NULL);
    html(page->out, "<dl class='figures'>");
    const char *due = page_number(page, preview->due);
    if (preview->notes->len > 0 || preview->gap)
        due = preview->due ? say(page, "At least {1}", due) : say(page, "Unknown");
    show_figure(page, NULL, say(page, "Accounts due"), due);
    show_figure(page, NULL, say(page, "To be alerted"), page_number(page, preview->alerted));
    show_figure(page, NULL, say(page, "Messages"), page_number(page, preview_messages(preview)));
    show_figure(page, NULL, say(page, "Brake"),
                rule->brake ? page_number(page, rule->brake) : NULL);
    html(page->out, "</dl>");
    if (preview->is_held || report->held_since)
        show_brake(page, preview, report);
    else if (preview->due == 0 && preview->notes->len == 0 && !preview->gap)
        show_empty(page, say(page, "No account is due"),
                   say(page, "If you expected one, find it with the search at the top."));
    card_close(page);
}

static void show_held(struct page *page, const struct preview *preview)
{
    const GArray *owed = preview->owed;
    card_open(
        page, say(page, "The accounts that are held"),
        say(page, "{1} of {2}", page_number(page, owed->len), page_number(page, preview->alerted)));
    struct grid grid = grid_open(page, held_columns);
    for (unsigned i = 0; i < owed->len; i++) {
        const struct owed_account *account = &g_array_index(owed, struct owed_account, i);
        grid_cell(&grid);
        show_link(page, owner_link(page, preview->rule->ledger_name, account->id), account->id);
        grid_text(&grid, account->name);
        grid_text(&grid, figures_in_words(page, preview->rule->ledger_name, account->balance,
                                          account->threshold));
    }
    grid_close(&grid);
    card_close(page);
}

static void show_counts(struct page *page, const struct channel_preview *preview)
{
    html(page->out, "<dl class='figures'>");
    for (enum verdict verdict = VERDICT_SEND; verdict < VERDICT_COUNT; verdict++)
        if (preview->verdicts[verdict] || verdict == VERDICT_SEND)
            show_figure(page, NULL, verdict_term(page, verdict_name(verdict)).label,
                        page_number(page, preview->verdicts[verdict]));
    if (preview->segments)
        show_figure(page, NULL, say(page, "SMS segments"), page_number(page, preview->segments));
    if (preview->time_at_rate)
        show_figure(page, NULL, say(page, "Time at its rate"),
                    page_length(page, preview->time_at_rate));
    if (preview->days_at_limit > 1)
        show_figure(page, NULL, say(page, "Days at its daily limit"),
                    page_number(page, preview->days_at_limit));
    html(page->out, "</dl>");
    if (preview->too_long + preview->unwritable == 0)
        return;
    html(page->out, "<div class='part'>");
    show_notice(page, BAD,
                say(page, "{1} of them are too long, and {2} cannot be written",
                    page_number(page, preview->too_long), page_number(page, preview->unwritable)),
                preview->first_failure, NULL);
    html(page->out, "</div>");
}

static void show_sample(struct page *page, const struct rule *rule, const struct channel *channel,
                        const struct sample *sample)
{
    html(page->out, "<div class='part'><div class='row'>");
    show_link(page, owner_link(page, rule->ledger_name, sample->account),
              say(page, "Account {1}", sample->account));
    show_detail(page, sample->to);
    show_detail(page, sample->locale);
    show_detail(page, page_level(page, sample->level));
    html(page->out, "</div>");
    show_message(page, sample->subject, sample->text, NULL);
    if (sample->html) {
        const char *source = page_link(page, "message", "rule", rule->name);
        source = page_link(page, source, "channel", channel->name);
        html(page->out, "<details><summary>%s</summary>", say(page, "The mail's HTML"));
        show_message(page, NULL, NULL, page_link(page, source, "account", sample->account));
        html(page->out, "</details>");
    }
    html(page->out, "</div>");
}

void rule_page(struct exchange *exchange)
{
    const struct rule *first = first_alerting_rule(exchange->config);
    if (first)
        exchange_default_field(exchange, "rule", first->name);
    OWNED(preview) preview = calls_make_preview(exchange);
    if (!preview)
        return;
    const struct rule *rule = preview->rule;
    OWNED(status_report) status = status_take(exchange->ops);
    OWNED(page) page = page_new(exchange);
    const char *title = say(page, "Rule {1}", rule->name);
    show_heading(page, title, say(page, "What a scan would send now. Looking sends nothing."));
    show_other_rules(page, rule);
    show_faults(page, preview);
    show_notes(page, preview->notes);
    show_summary(page, preview, &status->rules[rule - exchange->config->rules]);
    for (size_t i = 0; preview->due > 0 && i < preview->channel_count; i++) {
        const struct channel_preview *each = &preview->channels[i];
        card_open(page, each->channel->name, NULL);
        show_counts(page, each);
        for (unsigned j = 0; j < each->sample_count; j++)
            show_sample(page, rule, each->channel, &each->samples[j]);
        card_close(page);
    }
    if (preview->is_held)
        show_held(page, preview);
    html(page->out, "<div><a class='button' href='%s'>%s</a></div>",
         page_link(page, "deliveries", "rule", rule->name), say(page, "What it has sent"));
    page_send(page, MHD_HTTP_OK, title);
}

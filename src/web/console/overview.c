/* Is anything wrong, and what should I do? */
#include "alertd/ops/status.h"
#include "chart.h"
#include "pages.h"
#include "vocabulary.h"

static const struct column_style rule_columns[] = {
    {PHRASE("Rule"), "name"},
    {PHRASE("State"), NULL},
    {PHRASE("Last scan"), NULL},
    {PHRASE("Due"), "number"},
    {PHRASE("Queued"), "number"},
    {PHRASE("Already alerted"), "number"},
    {PHRASE("On its way"), "number"},
    {PHRASE("Not reached"), "number"},
    {PHRASE("Skipped"), "number"},
    {PHRASE("Held"), "number"},
    {0},
};

static const struct column_style channel_columns[] = {
    {PHRASE("Channel"), "name"},        {PHRASE("State"), NULL},
    {PHRASE("Queued"), "number"},       {PHRASE("Retrying"), "number"},
    {PHRASE("Deferred"), "number"},     {PHRASE("Longest wait"), "number"},
    {PHRASE("Lost in 24 h"), "number"}, {0},
};

static void show_rule_state(struct page *page, const struct rule_report *report)
{
    if (report->failures > 0)
        show_badge(page, BAD, say(page, "Failing"));
    else if (report->held_since)
        show_badge(page, WARY, say(page, "Brake on"));
    else if (report->succeeded_at)
        show_badge(page, GOOD, say(page, "Working"));
    else
        show_badge(page, PLAIN, say(page, "Not scanned yet"));
}

static void show_rule(struct grid *grid, const struct rule *rule, const struct rule_report *report,
                      wall_time now)
{
    struct page *page = grid->page;
    grid_cell(grid);
    show_link(page, page_link(page, "rule", "rule", rule->name), rule->name);
    grid_cell(grid);
    show_rule_state(page, report);
    grid_cell(grid);
    if (report->succeeded_at)
        html(page->out, "<time title='%s'>%s</time>", page_time(page, report->succeeded_at),
             say(page, "{1} ago", page_length(page, MAX(now - report->succeeded_at, SECOND))));
    const struct tally *tally = &report->tally;
    const int64_t counts[] = {
        tally->due,     tally->queued, tally->suppressed - tally->waiting - tally->missed,
        tally->waiting, tally->missed, tally->skipped,
        tally->held};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (report->succeeded_at && report->failures == 0)
            grid_number(grid, counts[i]);
        else
            grid_text(grid, say(page, "Unknown"));
}

static void show_rules(struct page *page, const struct status_report *status)
{
    const struct config *config = page->config;
    if (!first_alerting_rule(config))
        return;
    card_open(page, say(page, "Rules"),
              say(page, "Messages found by the last scan. Not reached: the last alert failed. "
                        "Skipped: switched off, or no address."));
    struct grid grid = grid_open(page, rule_columns);
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            show_rule(&grid, &config->rules[i], &status->rules[i], status->now);
    grid_close(&grid);
    card_close(page);
}

static void show_channels(struct page *page, const struct status_report *status)
{
    card_open(page, say(page, "Channels"), say(page, "Messages that have yet to go out"));
    struct grid grid = grid_open(page, channel_columns);
    for (size_t i = 0; i < page->config->channel_count; i++) {
        const char *name = page->config->channels[i].name;
        const struct backlog *backlog = &status->channels[i].backlog;
        grid_cell(&grid);
        const char *all = page_link(page, "deliveries", "channel", name);
        show_link(page, all, name);
        grid_cell(&grid);
        if (status->channels[i].report.down_since)
            show_badge(page, BAD, say(page, "Down"));
        else
            show_badge(page, GOOD, say(page, "Up"));
        grid_count(&grid, backlog->queued, page_link(page, all, "status", "queued"));
        grid_count(&grid, backlog->retrying, page_link(page, all, "status", "retrying"));
        grid_count(&grid, backlog->deferred, page_link(page, all, "status", "deferred"));
        grid_text(&grid, backlog->lag ? page_length(page, backlog->lag) : "–");
        grid_count(&grid, backlog->lost,
                   page_link(page, page_link(page, all, "status", "unreached"), "since", "24h"));
    }
    grid_close(&grid);
    card_close(page);
}

static void show_daemons(struct page *page, const struct status_report *status)
{
    const struct event_counts *events = &status->events;
    if (status->redis_answers && (page->config->route_count || events->waiting + events->dead > 0))
        show_detail(page, say(page, "Events: {1} waiting, {2} that could not be routed",
                              page_number(page, events->waiting), page_number(page, events->dead)));
    else if (page->config->route_count)
        show_detail(page, say(page, "Events: unknown, as Redis cannot be used"));
    for (unsigned i = 0; i < status->daemons->len; i++) {
        struct daemon_report *daemon = &g_array_index(status->daemons, struct daemon_report, i);
        show_detail(page, say(page, "alertd {1} runs on {2} since {3}", daemon->version,
                              daemon->host, page_time(page, daemon->started_at)));
    }
}

void overview_page(struct exchange *exchange)
{
    OWNED(status_report) status = status_take(exchange->ops);
    status_ask_sources(status, exchange->ops);
    OWNED(page) page = page_new(exchange);
    show_heading(page, say(page, "Overview"),
                 say(page, "As of {1}", page_time(page, clock_wall())));
    show_notes(page, status->problems);
    show_notes(page, status->notes);
    if (status->problems->len + status->notes->len == 0)
        show_notice(page, GOOD, say(page, "All is well"), NULL,
                    say(page, "Scans are on time, and no channel is failing or held up."));
    if (status->has_ledger) {
        g_autoptr(GError) error = NULL;
        exchange_default_field(exchange, "since", "24h");
        card_open(page, say(page, "The last 24 hours"), NULL);
        if (!show_activity(page, status->now - DAY, status->now, false, &error))
            show_empty(page, say(page, "PostgreSQL cannot be used"), error->message);
        card_close(page);
        show_rules(page, status);
        show_channels(page, status);
        html(page->out, "<div>");
        show_daemons(page, status);
        html(page->out, "</div>");
    }
    page_send(page, MHD_HTTP_OK, say(page, "Overview"));
}

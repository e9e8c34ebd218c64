/* What did it cost, and did people top up? */
#include "../calls.h"
#include "alertd/ops/names.h"
#include "chart.h"
#include "pages.h"
#include "run_outs.h"
#include "vocabulary.h"

#define USUAL_PERIOD "30d"

static const struct column_style columns[] = {
    {PHRASE("Rule"), "name"},
    {PHRASE("Channel"), "name"},
    {PHRASE("Sent"), "number"},
    {PHRASE("Delivered"), "number"},
    {PHRASE("Undelivered"), "number"},
    {PHRASE("Failed"), "number"},
    {PHRASE("No answer"), "number"},
    {PHRASE("Billed messages"), "number"},
    {PHRASE("SMS segments"), "number"},
    {PHRASE("Cost"), "number"},
    {PHRASE("Topped up"), "number"},
    {PHRASE("Median time to top up"), "number"},
    {0},
};

static void show_count(struct grid *grid, const struct total *total, int64_t count,
                       const char *status)
{
    struct page *page = grid->page;
    const char *link = page_link(page, ended_link(page, status), "rule", total->origin);
    /* A filter takes only the names that the config has. */
    struct selection names = {total->origin, total->channel};
    grid_count(grid, count,
               names_select(page->config, &names, NULL)
                   ? page_link(page, link, "channel", total->channel)
                   : NULL);
}

static void show_total(struct grid *grid, const struct total *total)
{
    grid_text(grid, total->origin ? total->origin : say(grid->page, "Total"));
    grid_text(grid, total->channel);
    show_count(grid, total, total->counts.sent, "sent");
    show_count(grid, total, total->counts.delivered, "delivered");
    show_count(grid, total, total->counts.undelivered, "undelivered");
    show_count(grid, total, total->counts.failed, "unsent");
    show_count(grid, total, total->unknown, "unknown");
    grid_number(grid, total->messages);
    grid_number(grid, total->segments);
    grid_text(grid, total->cost ? total->cost : "–");
    grid_number(grid, total->recovered);
    grid_text(grid, total->median_recovery ? page_length(grid->page, total->median_recovery) : "–");
}

void report_filters(struct page *page)
{
    html(page->out, "<form class='filters' action='report'>");
    show_period_inputs(page);
    show_input(page, "notice", say(page, "Notice"), "1d");
    html(page->out,
         "<button class='primary'>%s</button><button formaction='report.csv'>%s</button></form>",
         say(page, "Show"), say(page, "Download CSV"));
}

static void show_usual_periods(struct page *page)
{
    static const struct {
        const char *label, *since, *until;
    } periods[] = {
        {PHRASE("Today"), "today", NULL},
        {PHRASE("Yesterday"), "yesterday", "yesterday"},
        {PHRASE("7 days"), "7d", NULL},
        {PHRASE("30 days"), USUAL_PERIOD, NULL},
        {PHRASE("This month"), "this month", NULL},
        {PHRASE("Last month"), "last month", "last month"},
    };
    html(page->out, "<nav class='tabs'>");
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++) {
        const char *link = page_link(page, "report", "since", periods[i].since);
        show_tab(page, page_link(page, link, "until", periods[i].until),
                 say(page, periods[i].label),
                 g_strcmp0(exchange_field(page->exchange, "since"), periods[i].since) == 0 &&
                     g_strcmp0(exchange_field(page->exchange, "until"), periods[i].until) == 0);
    }
    html(page->out, "</nav>");
}

static bool show_period(void *context, const struct cost_report *report, GError **error)
{
    struct page *page = context;
    show_heading(page, say(page, "Report"),
                 say(page, "From {1} to {2}", page_time(page, report->since),
                     page_time(page, report->until - 1)));
    show_usual_periods(page);
    show_notes(page, report->notes);
    card_open(page, NULL, NULL);
    report_filters(page);
    card_close(page);
    if (!show_run_outs(page, error))
        return false;
    card_open(page, say(page, "Messages"), NULL);
    return show_activity(page, report->since, report->until, report->notes->len > 0, error);
}

void report_page(struct exchange *exchange)
{
    exchange_default_field(exchange, "since", USUAL_PERIOD);
    exchange_default_field(exchange, "notice", "1d");
    OWNED(page) page = page_new(exchange);
    OWNED(cost_report) report = calls_make_report(exchange, show_period, page);
    if (!report)
        return;
    card_close(page);

    card_open(page, say(page, "Cost and effect"),
              say(page, "Cost needs a channel's price, and Delivered its provider's reports. The "
                        "total counts an account that topped up once."));
    struct grid grid = grid_open(page, columns);
    for (unsigned i = 0; i < report->totals->len; i++)
        show_total(&grid, &g_array_index(report->totals, struct total, i));
    if (report->totals->len > 1)
        show_total(&grid, &report->sum);
    grid_close(&grid);
    card_close(page);
    page_send(page, MHD_HTTP_OK, say(page, "Report"));
}

void report_download(struct exchange *exchange)
{
    exchange_default_field(exchange, "since", USUAL_PERIOD);
    OWNED(cost_report) report = calls_make_report(exchange, NULL, NULL);
    if (!report)
        return;
    exchange_add_header(exchange, "Content-Disposition", "attachment; filename=alertd-report.csv");
    cost_report_csv(report, exchange_reply(exchange, MHD_HTTP_OK, "text/csv; charset=utf-8"));
}

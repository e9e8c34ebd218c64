#include "run_outs.h"

#include "../calls.h"
#include "alertd/ops/episodes.h"
#include "alertd/ops/names.h"
#include "pages.h"
#include "vocabulary.h"

#include <inttypes.h>

#define PAGE_LENGTH 100

static const struct column_style total_columns[] = {
    {PHRASE("Rule"), "name"},
    {PHRASE("Ran out"), "number"},
    {PHRASE("Warned in time"), "number"},
    {PHRASE("Warned late"), "number"},
    {PHRASE("Not warned"), "number"},
    {PHRASE("Median notice"), "number"},
    {PHRASE("Why not"), "wide"},
    {0},
};

static const struct column_style account_columns[] = {
    {PHRASE("Account"), "name"},
    {PHRASE("Rule"), "name"},
    {PHRASE("Ran out"), "wide"},
    {PHRASE("Warning"), "wide"},
    {0},
};

static const char *list_link(struct page *page, const char *rule, const char *outcome)
{
    static const char *const kept[] = {"since", "until", "notice"};
    const char *link =
        page_link(page, page_link(page, "run-outs", "rule", rule), "outcome", outcome);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        link = page_link(page, link, kept[i], exchange_field(page->exchange, kept[i]));
    return link;
}

static void show_row(struct grid *grid, const struct run_out_row *row)
{
    struct page *page = grid->page;
    grid_text(grid, row->rule);
    grid_count(grid, run_out_count(row), list_link(page, row->rule, NULL));
    grid_count(grid, row->in_time, list_link(page, row->rule, "in_time"));
    grid_count(grid, row->late, list_link(page, row->rule, "late"));
    grid_count(grid, row->unwarned, list_link(page, row->rule, "unwarned"));
    grid_text(grid, row->in_time + row->late ? page_length(page, row->median_notice) : "–");
    grid_cell(grid);
    for (void *at = json_object_iter(row->why_not); at;
         at = json_object_iter_next(row->why_not, at)) {
        const char *cause = json_object_iter_key(at);
        html(page->out, "<div><a href='%s'>%s %s</a></div>", list_link(page, row->rule, cause),
             cause_term(page, cause).label,
             page_number(page, json_integer_value(json_object_iter_value(at))));
    }
}

bool show_run_outs(struct page *page, GError **error)
{
    const struct exchange *exchange = page->exchange;
    OWNED(run_out_report) report = run_out_report_make(
        exchange->ops, exchange_field(exchange, "since"), exchange_field(exchange, "until"),
        exchange_field(exchange, "notice"), error);
    if (!report || report->rows->len == 0)
        return report != NULL;
    card_open(page, say(page, "Run-outs"),
              say(page, "A warning is in time if it gave at least the notice above."));
    struct grid grid = grid_open(page, total_columns);
    for (unsigned i = 0; i < report->rows->len; i++)
        show_row(&grid, &g_array_index(report->rows, struct run_out_row, i));
    grid_close(&grid);
    card_close(page);
    return true;
}

static void show_account(struct grid *grid, const struct episode_report *episode)
{
    struct page *page = grid->page;
    grid_cell(grid);
    show_link(page, owner_link(page, episode->origin, episode->account), episode->account);
    grid_text(grid, names_show_origin(page->config, episode->origin));
    grid_text(grid, page_time(page, episode->ran_out_at));
    grid_text(grid, episode->why_not
                        ? cause_term(page, episode->why_not).meaning
                        : say(page, "Warned {1} before",
                              page_length(page, episode->ran_out_at - episode->warned_at)));
}

void run_outs_page(struct exchange *exchange)
{
    const char *name = exchange_field(exchange, "rule");
    const struct rule *rule = name ? config_rule(exchange->config, name) : NULL;
    const char *passed = exchange_field(exchange, "after");
    struct run_out_filter filter = {rule ? rule->ledger_name : name,
                                    exchange_field(exchange, "outcome"), .wanted = PAGE_LENGTH + 1};
    if (passed)
        g_ascii_string_to_signed(passed, 10, 0, INT32_MAX, &filter.passed, NULL);
    OWNED(page) page = page_new(exchange);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) episodes =
        ops_connect(exchange->ops, LEDGER_REQUIRED, &error)
            ? run_outs_list(exchange->ops, exchange_field(exchange, "since"),
                            exchange_field(exchange, "until"), exchange_field(exchange, "notice"),
                            filter, page->text, &error)
            : NULL;
    if (!episodes) {
        calls_fail(exchange, error);
        return;
    }
    show_heading(page, say(page, "Run-outs"), say(page, "Newest first"));
    card_open(page, NULL, NULL);
    struct grid grid = grid_open(page, account_columns);
    for (unsigned i = 0; i < MIN(episodes->len, PAGE_LENGTH); i++)
        show_account(&grid, &g_array_index(episodes, struct episode_report, i));
    grid_close(&grid);
    card_close(page);
    if (episodes->len > PAGE_LENGTH)
        html(page->out, "<div><a class='button' rel='next' href='%s'>%s</a></div>",
             page_link(page, list_link(page, name, filter.outcome), "after",
                       page_printf(page, "%" PRId64, filter.passed + PAGE_LENGTH)),
             say(page, "Older"));
    page_send(page, MHD_HTTP_OK, say(page, "Run-outs"));
}

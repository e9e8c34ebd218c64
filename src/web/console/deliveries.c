/* The list of deliveries. Its filters are the query of its address, so a list can be shared. */
#include "../calls.h"
#include "alertd/base/identifier.h"
#include "alertd/ops/actions.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "pages.h"
#include "vocabulary.h"

#include <inttypes.h>

#define PAGE_LENGTH "50"

static const struct column_style columns[] = {
    {PHRASE("Created"), NULL},
    {PHRASE("Account"), "name"},
    {PHRASE("Rule"), "name"},
    {PHRASE("Status"), NULL},
    {PHRASE("To"), "wide"},
    {PHRASE("Reply"), "wide"},
    {0},
};

static void open_choice(struct page *page, const char *name, const char *label)
{
    html(page->out, "<label>%s<select name='%s'><option value=''>%s</option>", label, name,
         say(page, "Any"));
}

static void add_option(struct page *page, const char *name, const char *value, const char *label)
{
    const char *chosen = exchange_field(page->exchange, name);
    html(page->out, "<option value='%s' %s>%s</option>", value,
         chosen && g_ascii_strcasecmp(chosen, value) == 0 ? "selected" : "", label);
}

void deliveries_filters(struct page *page)
{
    const struct config *config = page->config;
    html(page->out, "<form class='filters' action='deliveries'>");
    show_input(page, "account", say(page, "Account or address"), "");
    open_choice(page, "status", say(page, "Status"));
    for (const char *const *status = history_statuses; *status; status++)
        add_option(page, "status", *status, status_term(page, *status).label);
    html(page->out, "</select></label>");
    open_choice(page, "rule", say(page, "Rule"));
    for (size_t i = 0; i < config->rule_count; i++)
        add_option(page, "rule", config->rules[i].name, config->rules[i].name);
    for (size_t i = 0; i < config->route_count; i++)
        add_option(page, "rule", config->routes[i].name, config->routes[i].name);
    html(page->out, "</select></label>");
    open_choice(page, "channel", say(page, "Channel"));
    for (size_t i = 0; i < config->channel_count; i++)
        add_option(page, "channel", config->channels[i].name, config->channels[i].name);
    html(page->out, "</select></label>");
    show_period_inputs(page);
    if (exchange_field(page->exchange, "event"))
        show_input(page, "event", say(page, "Event"), "");
    if (calls_flag(page->exchange, "ended"))
        html(page->out,
             "<label class='check'><input type='checkbox' name='ended' value='yes' "
             "checked>%s</label>",
             say(page, "By when they ended"));
    html(page->out, "<button class='primary'>%s</button></form>", say(page, "Filter"));
}

static void show_row(struct grid *grid, const struct delivery_report *delivery)
{
    struct page *page = grid->page;
    grid_cell(grid);
    html(page->out, "<a href='%s'><time>%s</time></a>", delivery_link(page, delivery->id),
         page_time(page, delivery->created_at));
    grid_cell(grid);
    show_link(page, owner_link(page, delivery->origin, delivery->account), delivery->account);
    grid_text(grid, names_show_origin(page->config, delivery->origin));
    show_detail(page, delivery->level);
    struct term term = delivery_term(page, delivery->status, delivery->remote_state);
    grid_cell(grid);
    show_badge(page, term.tone, term.label);
    grid_text(grid, delivery->address);
    show_detail(page, names_show_channel(page->config, delivery->channel));
    grid_cell(grid);
    show_detail(page, page_reason(page, text_or(delivery->remote_detail, delivery->reply)));
}

static void show_none(struct page *page)
{
    g_autofree char *filters = calls_next_query(page->exchange, NULL);
    if (*filters)
        show_empty(page, say(page, "No delivery matches"),
                   say(page, "Clear a filter. To learn why a customer got nothing, find the "
                             "account with the search at the top."));
    else
        show_empty(page, say(page, "Nothing has been sent yet"),
                   say(page, "Deliveries appear here when an account runs low. Open a rule from "
                             "the overview to see what would go out."));
}

static void show_page_links(struct page *page, const char *after)
{
    g_autofree char *newest = calls_next_query(page->exchange, NULL);
    g_autofree char *older = calls_next_query(page->exchange, after);
    html(page->out, "<div class='row'>");
    if (exchange_field(page->exchange, "after"))
        html(page->out, "<a class='button' href='deliveries?%s'>%s</a>", newest,
             say(page, "Newest"));
    if (after)
        html(page->out, "<a class='button' rel='next' href='deliveries?%s'>%s</a>", older,
             say(page, "Older"));
    html(page->out, "</div>");
}

struct offer {
    const char *command, *action, *label, *consequence, *button;
};

static const struct offer offers[] = {
    {"retry", "retry-all", PHRASE("Retry all {1}…"),
     PHRASE("This takes all that match, on every page, but for those that arrived or were "
            "replaced. One that got no answer may reach the customer twice."),
     PHRASE("Retry {1} messages")},
    {"cancel", "cancel-all", PHRASE("Cancel all {1}…"),
     PHRASE("This takes all that match and still wait, on every page. The next scan queues a new "
            "message for an account that is still due."),
     PHRASE("Cancel {1} messages")},
};

static void show_offer(struct page *page, const struct offer *offer, int64_t count)
{
    confirmation_open(page, offer->action, say(page, offer->label, page_number(page, count)),
                      say(page, offer->consequence));
    g_auto(GStrv) names = g_strsplit(FILTER_FIELDS, " ", -1);
    for (char **name = names; *name; name++)
        if (exchange_field(page->exchange, *name))
            page_hidden_field(page, *name, exchange_field(page->exchange, *name));
    /* Later deliveries are not among those that were shown. */
    page_hidden_field(page, "after", identifier_new(ops_now(page->exchange->ops)).text);
    page_hidden_field(page, "at_most", page_printf(page, "%" PRId64, count));
    confirmation_close(page, say(page, offer->button, page_number(page, count)));
}

/* Only under a filter, which spares the plain list the counting. */
static void show_offers(struct page *page, struct history_filter filter)
{
    g_autofree char *query = calls_next_query(page->exchange, NULL);
    if (!*query || !page->exchange->access->may_act)
        return;
    filter.before = NULL;
    int64_t counts[G_N_ELEMENTS(offers)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        action_count(page->exchange->ops, offers[i].command, &filter, &counts[i], NULL);
    if (counts[0] + counts[1] == 0)
        return;
    html(page->out, "<div class='part'><div class='row'>");
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (counts[i] > 0)
            show_offer(page, &offers[i], counts[i]);
    html(page->out, "</div></div>");
}

void deliveries_page(struct exchange *exchange)
{
    OWNED(history) history = calls_open_history(exchange, PAGE_LENGTH);
    const GArray *deliveries = calls_read_history(exchange, history);
    if (!deliveries)
        return;
    OWNED(page) page = page_new(exchange);
    show_heading(page, say(page, "Deliveries"),
                 say(page, "Every message, newest first. Open one for its story and its text."));
    show_notes(page, history_notes(history));
    card_open(page, NULL, NULL);
    deliveries_filters(page);
    if (deliveries->len == 0) {
        show_none(page);
    } else {
        show_offers(page, *history_filter(history));
        struct grid grid = grid_open(page, columns);
        for (unsigned i = 0; i < deliveries->len; i++)
            show_row(&grid, &g_array_index(deliveries, struct delivery_report, i));
        grid_close(&grid);
    }
    card_close(page);
    show_page_links(page, history_more(history));
    page_send(page, MHD_HTTP_OK, say(page, "Deliveries"));
}

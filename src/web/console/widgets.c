#include "widgets.h"

static bool has_text(const char *text)
{
    return text && *text;
}

void show_heading(struct page *page, const char *title, const char *detail)
{
    html(page->out, "<div><h1>%s</h1>", title);
    if (detail)
        html(page->out, "<p class='soft'>%s</p>", detail);
    html(page->out, "</div>");
}

void show_badge(struct page *page, const char *tone, const char *text)
{
    html(page->out, "<span class='badge %s'>%s</span>", tone, text);
}

void show_detail(struct page *page, const char *text)
{
    if (has_text(text))
        html(page->out, "<small>%s</small>", text);
}

void show_link(struct page *page, const char *target, const char *text)
{
    if (has_text(text) && target)
        html(page->out, "<a href='%s'>%s</a>", target, text);
    else if (has_text(text))
        html(page->out, "%s", text);
}

void show_tab(struct page *page, const char *target, const char *text, bool is_current)
{
    html(page->out, "<a href='%s'%s>%s</a>", target, is_current ? " aria-current=page" : "", text);
}

void show_notice(struct page *page, const char *tone, const char *title, const char *detail,
                 const char *advice)
{
    html(page->out, "<div class='notice %s'><strong>%s</strong>", tone, title);
    if (advice)
        html(page->out, "<p>%s</p>", advice);
    show_detail(page, detail);
    html(page->out, "</div>");
}

void show_empty(struct page *page, const char *title, const char *advice)
{
    html(page->out, "<div class='empty'><strong>%s</strong><p>%s</p></div>", title, advice);
}

void show_figure(struct page *page, const char *series, const char *label, const char *value)
{
    if (!has_text(value))
        return;
    if (series)
        html(page->out, "<div><dt class='%s'>", series);
    else
        html(page->out, "<div><dt>");
    html(page->out, "%s</dt><dd>%s</dd></div>", label, value);
}

void show_fact(struct page *page, const char *label, const char *value, const char *target)
{
    if (!has_text(value))
        return;
    html(page->out, "<div><dt>%s</dt><dd>", label);
    show_link(page, target, value);
    html(page->out, "</dd></div>");
}

void card_open(struct page *page, const char *title, const char *aside)
{
    html(page->out, "<section class='card'>");
    if (!title)
        return;
    html(page->out, "<header><h2>%s</h2>", title);
    show_detail(page, aside);
    html(page->out, "</header>");
}

void card_close(struct page *page)
{
    html(page->out, "</section>");
}

static const char *kind_of(const struct column_style *column)
{
    return column->kind ? column->kind : "";
}

struct grid grid_open(struct page *page, const struct column_style *columns)
{
    html(page->out, "<div><table><thead><tr>");
    for (const struct column_style *column = columns; column->title; column++)
        html(page->out, "<th scope='col' class='%s'>%s</th>", kind_of(column),
             say(page, column->title));
    html(page->out, "</tr></thead><tbody>");
    return (struct grid){.page = page, .columns = columns};
}

static void open_cell(struct grid *grid, const char *mark)
{
    GString *out = grid->page->out;
    if (grid->has_cells)
        g_string_append(out, grid->next ? "</td>" : "</td></tr>");
    if (grid->next == 0)
        g_string_append(out, "<tr>");
    const struct column_style *column = &grid->columns[grid->next];
    /* On a phone the table has no head, and each cell shows its own title. */
    html(out, "<td class='%s%s' data-title='%s'>", kind_of(column), mark,
         say(grid->page, column->title));
    grid->next = column[1].title ? grid->next + 1 : 0;
    grid->has_cells = true;
}

void grid_cell(struct grid *grid)
{
    open_cell(grid, "");
}

void grid_text(struct grid *grid, const char *text)
{
    grid_cell(grid);
    show_link(grid->page, NULL, text);
}

void grid_number(struct grid *grid, int64_t number)
{
    grid_count(grid, number, NULL);
}

void grid_count(struct grid *grid, int64_t number, const char *target)
{
    open_cell(grid, number ? "" : " zero");
    show_link(grid->page, number ? target : NULL, page_number(grid->page, number));
}

void grid_close(struct grid *grid)
{
    if (grid->has_cells)
        html(grid->page->out, "</td></tr>");
    html(grid->page->out, "</tbody></table></div>");
}

void show_input(struct page *page, const char *name, const char *label, const char *example)
{
    const char *value = exchange_field(page->exchange, name);
    html(page->out, "<label>%s<input name='%s' value='%s' placeholder='%s'></label>", label, name,
         value ? value : "", example);
}

void show_period_inputs(struct page *page)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *today = g_date_time_format(now, "%F");
    const char *zone = g_date_time_get_timezone_abbreviation(now);
    show_input(page, "since", say(page, "From ({1})", zone), page_printf(page, "%s, 7d", today));
    show_input(page, "until", say(page, "Through ({1})", zone), say(page, "now"));
}

void confirmation_open(struct page *page, const char *action, const char *label,
                       const char *consequence)
{
    html(page->out, "<details><summary>%s</summary>", label);
    page_open_form(page, action);
    g_autofree char *once = g_uuid_string_random();
    page_hidden_field(page, "once", once);
    html(page->out, "<p>%s</p>", consequence);
}

void confirmation_close(struct page *page, const char *label)
{
    html(page->out, "<button class='primary'>%s</button></form></details>", label);
}

void show_message(struct page *page, const char *subject, const char *text, const char *html_source)
{
    if (has_text(subject))
        html(page->out, "<h3>%s</h3>", subject);
    if (has_text(text))
        html(page->out, "<pre>\n%s</pre>", text);
    if (html_source)
        html(page->out, "<iframe sandbox loading='lazy' src='%s' title='%s'></iframe>", html_source,
             say(page, "The mail's HTML"));
}

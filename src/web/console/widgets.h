/* The parts that pages are made of. They take text that is already in the reader's language, and
 * leave out a text that is NULL. */
#pragma once

#include "page.h"

/* Classes of the stylesheet. */
#define GOOD "good"
#define WARY "wary"
#define BAD "bad"
#define PLAIN "plain"

void show_heading(struct page *page, const char *title, const char *detail);
void show_badge(struct page *page, const char *tone, const char *text);
/* A line of small print. */
void show_detail(struct page *page, const char *text);
void show_link(struct page *page, const char *target, const char *text);
/* One link of a <nav>. */
void show_tab(struct page *page, const char *target, const char *text, bool is_current);
void show_notice(struct page *page, const char *tone, const char *title, const char *detail,
                 const char *advice);
/* Stands where there is nothing to list, and says what to do. */
void show_empty(struct page *page, const char *title, const char *advice);

/* One of a <dl class='figures'>. `series` gives it a chart's colour, or is NULL. */
void show_figure(struct page *page, const char *series, const char *label, const char *value);
/* One of a <dl class='facts'>. `target` makes it a link, or is NULL. */
void show_fact(struct page *page, const char *label, const char *value, const char *target);

/* `title` and `aside` head it. */
void card_open(struct page *page, const char *title, const char *aside);
void card_close(struct page *page);

struct column_style {
    const char *title; /* a PHRASE() */
    const char *kind;  /* number; name, for a short text; wide, for a long one; or NULL */
};

struct grid {
    struct page *page;
    const struct column_style *columns; /* ends at one without a title */
    size_t next;
    bool has_cells;
};

struct grid grid_open(struct page *page, const struct column_style *columns);
/* Starts the next cell, and a new row after the last column. The caller writes its content. */
void grid_cell(struct grid *grid);
void grid_text(struct grid *grid, const char *text);
void grid_number(struct grid *grid, int64_t number);
/* A number that leads to what it counts, unless that is nothing. */
void grid_count(struct grid *grid, int64_t number, const char *target);
void grid_close(struct grid *grid);

/* A text field of a filter, which keeps what the request had in it. */
void show_input(struct page *page, const char *name, const char *label, const char *example);
/* The same for `since` and `until`. */
void show_period_inputs(struct page *page);

/* A form that asks before it acts, and acts once. The caller writes its fields between the two
 * calls. */
void confirmation_open(struct page *page, const char *action, const char *label,
                       const char *consequence);
void confirmation_close(struct page *page, const char *label);

/* A message's words. `html_source` is the address that serves its HTML, or NULL. */
void show_message(struct page *page, const char *subject, const char *text,
                  const char *html_source);

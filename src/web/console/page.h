/* One page of the console while it is written, on one thread.
 *
 * Every page is one segment below the root and every link is relative, so a proxy may put the
 * console under any path. */
#pragma once

#include "../html.h"

#define LANGUAGE_COOKIE "alertd_language"
#define SESSION_COOKIE "alertd_session"
#define DONE_COOKIE "alertd_done" /* see outcome.h */

struct page {
    struct exchange *exchange;
    const struct config *config;
    GString *out; /* the inside of <main> */
    bool is_chinese;
    GStringChunk *text; /* holds all text that is returned for this page */
};

struct page *page_new(struct exchange *exchange);
void page_free(struct page *page);
DEFINE_OWNED(page)

typedef void page_part(struct page *page);

/* Replies with the page, inside the console's frame. */
void page_send(struct page *page, unsigned status, const char *title);

/* The phrase in the reader's language, with {1}, {2}... replaced by the strings that follow it.
 * assets/console.zh.json has the Chinese, and a test holds it to these calls and to PHRASE(). */
#define say(page, ...)                                                                             \
    page_translate((page), (const char *const[]){__VA_ARGS__},                                     \
                   G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))
/* Marks a phrase that is kept in a table, and said later. */
#define PHRASE(english) english
const char *page_translate(struct page *page, const char *const *parts, size_t count);

/* A reply or a reason as the ledger keeps it. One of alertd's own is in the reader's language, by
 * assets/reasons.zh.json. NULL for NULL. */
const char *page_reason(struct page *page, const char *reason);

const char *page_printf(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* PATH?NAME=VALUE, percent-encoded. Just PATH if `value` is NULL. */
const char *page_link(struct page *page, const char *path, const char *name, const char *value);
/* Each is NULL for a NULL `id`. */
const char *account_link(struct page *page, const char *id);
/* To the customer who owns this id of a rule or route. */
const char *owner_link(struct page *page, const char *origin, const char *id);
const char *delivery_link(struct page *page, const char *id);
/* To the deliveries with this status that ended in the period of this page's fields. */
const char *ended_link(struct page *page, const char *status);
/* NULL for the threshold itself. */
const char *page_level(struct page *page, const char *level);
/* 12,345 */
const char *page_number(struct page *page, int64_t number);
/* In the daemon's zone, which it names: 2026-01-05 09:00:00 CET. NULL for 0. */
const char *page_time(struct page *page, wall_time time);
/* Its largest unit, rounded: 3 days. */
const char *page_length(struct page *page, millis length);

/* Opens a form that posts to the action `name`, and afterwards comes back to this page. */
void page_open_form(struct page *page, const char *name);
void page_hidden_field(struct page *page, const char *name, const char *value);

/* The first rule that has channels, and so something to preview. NULL if there is none. */
const struct rule *first_alerting_rule(const struct config *config);

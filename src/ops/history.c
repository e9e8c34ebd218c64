#include "alertd/ops/history.h"

#include "alertd/message/event.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "lookup.h"
#include "period.h"
#include "refresh.h"
#include "texts.h"

#define DEFAULT_LIMIT 100
#define PAGE_SIZE 1000

const char *const history_statuses[] = {"queued",    "retry",    "deferred",  "sent",
                                        "failed",    "unknown",  "expired",   "cancelled",
                                        "withdrawn", "imported", "delivered", "undelivered",
                                        "retrying",  "unsent",   "unreached", NULL};

struct history {
    const struct ops *ops;
    struct history_filter filter;
    GPtrArray *addresses;
    GStringChunk *filter_text;
    uint64_t left; /* of the limit */
    bool has_more;
    struct identifier last;

    GArray *page;
    GStringChunk *page_text;
    struct refresher *refresher; /* NULL unless it refreshes */
    GPtrArray *warnings, *notes;
};

/* Takes over `text`, which may be NULL. */
static const char *keep(struct history *history, char *text)
{
    g_autofree char *owned = text;
    return owned ? g_string_chunk_insert(history->filter_text, owned) : NULL;
}

static bool read_limit(const char *typed, uint64_t *limit, GError **error)
{
    *limit = typed ? INT64_MAX : DEFAULT_LIMIT;
    return !typed || g_ascii_strcasecmp(typed, "all") == 0 ||
           g_ascii_string_to_unsigned(typed, 10, 1, INT64_MAX, limit, NULL) ||
           ops_fail(error, FAILURE_USAGE, "--limit takes a number from 1, or all");
}

static bool read_status(const char *typed, const char **status, GError **error)
{
    for (const char *const *known = history_statuses; typed && *known; known++)
        if (g_ascii_strcasecmp(typed, *known) == 0)
            *status = *known;
    if (*status || !typed)
        return true;
    g_autoptr(GString) all = g_string_new(history_statuses[0]);
    for (const char *const *known = history_statuses + 1; *known; known++)
        g_string_append_printf(all, ", %s", *known);
    return ops_fail(error, FAILURE_USAGE, "there is no status %s; there are %s", typed, all->str);
}

/* An address that nothing was sent to and that no account has is more likely a slip. */
static bool read_address(struct history *history, const char *typed, GError **error)
{
    const struct ops *ops = history->ops;
    lookup_spellings(history->addresses, ops->config, typed);
    history->filter.addresses = history->addresses;
    if (history->addresses->len > 0) {
        ops_progress(ops, "searching the deliveries");
        g_autoptr(GArray) found =
            ledger_history(ops->ledger, &(struct history_filter){.addresses = history->addresses},
                           1, history->page_text, error);
        if (!found || found->len > 0)
            return found != NULL;
        g_autoptr(GPtrArray) ids = lookup_address(ops, typed, NULL);
        if (ids && ids->len > 0)
            return true;
    }
    return ops_fail(error, FAILURE_NOT_FOUND,
                    "there is no account or delivery %s in the ledger or in any rule's query, and "
                    "no such address",
                    typed);
}

static bool read_id(struct history *history, const struct history_query *query, GError **error)
{
    const char *typed = query->id;
    g_autoptr(GArray) found = ledger_history(
        history->ops->ledger, &(struct history_filter){.id = typed}, 1, history->page_text, error);
    if (!found)
        return false;
    if (found->len > 0) {
        history->filter.id = keep(history, g_strdup(typed));
        return true;
    }
    const char *origin = history->filter.origin;
    const struct rule *rule = origin ? config_rule_in_ledger(history->ops->config, origin) : NULL;
    if (rule && rule->customer_column) {
        history->filter.id = keep(history, lookup_in_rule(history->ops, rule, typed, NULL));
        if (history->filter.id)
            return true;
    }
    g_autoptr(GPtrArray) ids = lookup_id(history->ops, typed, error);
    if (!ids)
        return false;
    if (ids->len > 0 && rule && rule->customer_column)
        return ops_fail(error, FAILURE_NOT_FOUND,
                        "with the rule %s an id is one of its own, and it has no %s", rule->name,
                        typed);
    if (ids->len > 0) {
        history->filter.id = keep(history, g_strdup(ids->pdata[0]));
        return true;
    }
    if (query->takes_no_address)
        return ops_fail(error, FAILURE_NOT_FOUND, "there is no account or delivery %s", typed);
    return read_address(history, typed, error);
}

static bool read_query(struct history *history, const struct history_query *query, GError **error)
{
    struct history_filter *filter = &history->filter;
    struct selection selection = {query->rule, query->channel};
    struct period period;
    if (!read_limit(query->limit, &history->left, error) ||
        !read_status(query->status, &filter->status, error) ||
        !names_select(history->ops->config, &selection, error) ||
        !period_read(history->ops, query->since, query->until, &period, error))
        return false;
    if (query->after && strlen(query->after) >= sizeof history->last.text)
        return ops_fail(error, FAILURE_USAGE, "after takes the id of a delivery");

    period_note_gap(history->ops, period, history->notes);
    filter->origin = selection.origin;
    filter->channel = selection.channel;
    filter->since = period.since;
    filter->until = period.until;
    filter->by_end = query->by_end;
    filter->event = keep(history, query->event ? event_key(query->event) : NULL);
    filter->before = keep(history, g_strdup(query->after));
    return !query->id || read_id(history, query, error);
}

struct history *history_open(const struct ops *ops, const struct history_query *query,
                             GError **error)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){.ops = ops,
                                .addresses = g_ptr_array_new_with_free_func(g_free),
                                .filter_text = g_string_chunk_new(256),
                                .has_more = true,
                                .notes = notes_new(),
                                .page_text = g_string_chunk_new(4096),
                                .warnings = g_ptr_array_new_with_free_func(g_free)};
    if (!read_query(history, query, error))
        g_clear_pointer(&history, history_free);
    else if (query->refreshes)
        history->refresher = refresher_new(ops, history->warnings);
    return history;
}

void history_free(struct history *history)
{
    g_clear_pointer(&history->refresher, refresher_free);
    g_clear_pointer(&history->page, g_array_unref);
    g_ptr_array_unref(history->warnings);
    g_ptr_array_unref(history->notes);
    g_ptr_array_unref(history->addresses);
    g_string_chunk_free(history->page_text);
    g_string_chunk_free(history->filter_text);
    g_free(history);
}

/* Asks for one more than it keeps, to learn whether anything follows. */
static bool read_page(struct history *history, GError **error)
{
    unsigned wanted = (unsigned)MIN(history->left, PAGE_SIZE);
    history->page = ledger_history(history->ops->ledger, &history->filter, wanted + 1,
                                   history->page_text, error);
    unsigned whole = 0;
    if (!history->page ||
        !texts_add(history->ops, history->page, &whole, history->page_text, error))
        return false;
    history->has_more = history->page->len > MIN(whole, wanted);
    g_array_set_size(history->page, MIN(whole, wanted));
    history->left -= history->page->len;
    return true;
}

const GArray *history_next(struct history *history, GError **error)
{
    if (history->page)
        g_ptr_array_set_size(history->warnings, 0);
    if (history->page && (!history->has_more || history->left == 0))
        return g_array_set_size(history->page, 0);
    g_clear_pointer(&history->page, g_array_unref);
    g_string_chunk_clear(history->page_text);
    if (!read_page(history, error))
        return NULL;
    for (unsigned i = 0; i < history->page->len; i++) {
        struct delivery_report *delivery = &g_array_index(history->page, struct delivery_report, i);
        if (history->refresher &&
            !refresher_ask(history->refresher, delivery, history->page_text, error))
            return NULL;
        g_strlcpy(history->last.text, delivery->id, sizeof history->last.text);
        history->filter.before = history->last.text;
    }
    return history->page;
}

const char *history_more(const struct history *history)
{
    return history->has_more ? history->last.text : NULL;
}

const struct history_filter *history_filter(const struct history *history)
{
    return &history->filter;
}

const GPtrArray *history_notes(const struct history *history)
{
    return history->notes;
}

const GPtrArray *history_warnings(const struct history *history)
{
    return history->warnings;
}

bool history_missed_an_answer(const struct history *history)
{
    return history->refresher && refresher_has_failed(history->refresher);
}

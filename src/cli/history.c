#include "command.h"
#include "deliveries.h"

#include <inttypes.h>

struct listing {
    const struct config *config;
    struct table *table; /* NULL with --json */
    uint64_t shown;
};

static void show(struct listing *listing, const struct delivery_report *delivery)
{
    if (listing->table) {
        if (listing->shown == 0)
            table_titles(listing->table, DELIVERY_TITLES);
        delivery_add_row(listing->table, listing->config, delivery);
    } else {
        output_write(TONE_PLAIN, listing->shown ? ",\n" : "[");
        print_json_inline(delivery_json(listing->config, delivery));
    }
    listing->shown++;
}

static bool list(struct listing *listing, struct history *history, GError **error)
{
    const GArray *page;
    while ((page = history_next(history, error))) {
        const GPtrArray *warnings = history_warnings(history);
        for (unsigned i = 0; i < warnings->len; i++)
            complain("%s", (const char *)warnings->pdata[i]);
        for (unsigned i = 0; i < page->len; i++)
            show(listing, &g_array_index(page, struct delivery_report, i));
        if (listing->table)
            table_print(listing->table);
        if (page->len == 0 || output_is_broken())
            return true;
    }
    return false;
}

static int show_history(const struct invocation *call)
{
    const char *const *options = call->options;
    struct history_query query = delivery_query(call, call->operands[0]);
    g_autoptr(GError) error = NULL;
    OWNED(history) history = history_open(call->ops, &query, &error);
    OWNED(table) table = options[OPTION_JSON] ? NULL : table_new(0);
    struct listing listing = {.config = call->config, .table = table};
    if (!history || !list(&listing, history, &error))
        return command_fail(error);

    command_warn(history_notes(history));
    if (!table)
        output_write(TONE_PLAIN, listing.shown ? "]\n" : "[]\n");
    else if (listing.shown == 0)
        say("No deliveries.");
    if (history_more(history) && !query.limit && !output_is_broken())
        complain("these are the newest %" PRIu64 "; --limit shows more", listing.shown);
    return history_missed_an_answer(history) ? EX_UNAVAILABLE : EX_OK;
}

const struct command history_command = {
    .name = "history",
    .operands = "[ID]",
    .summary = "List deliveries, newest first; ID is an account, a delivery or an address",
    .most = 1,
    .options = DELIVERY_FILTERS | TAKES(OPTION_LIMIT) | TAKES(OPTION_REFRESH) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = show_history,
};

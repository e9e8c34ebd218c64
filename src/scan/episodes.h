/* Tells the ledger's episodes what a review has seen. Safe on any thread, with a census of its own.
 * `read_at` is when the query for the rows began. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "alertd/scan/judge.h"
#include "census.h"

/* A page that has just been judged. */
struct judged_page {
    const struct rule *rule;
    const struct judge *judge;
    const GPtrArray *accounts;
    struct read_time read_at;
    bool is_held; /* by the brake */
};

/* Begins or changes the episodes of its due accounts. Call it before their alerts are queued, or a
 * message could be older than its episode. `census` is NULL outside a scan. */
bool episodes_note(struct runtime *runtime, struct census *census, const struct judged_page *page,
                   GError **error);

/* Ends those of the `open` episodes, from ledger_open_episodes(), that these rows show to be over.
 */
bool episodes_end(struct ledger *ledger, const struct rule *rule, GHashTable *open,
                  const struct roster *roster, struct read_time read_at, GError **error);

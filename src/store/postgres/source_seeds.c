#include "source_seeds.h"

#include "alertd/store/balance_history.h"

#include <math.h>

#define BATCH 1000

struct seeding {
    millis horizon;
    double credit;
    wall_time now;
    seed_handler *on_batch;
    void *context;

    GStringChunk *ids;
    struct pace_entry *entries;
    size_t count;
    wall_time seen_at; /* of the last entry's last row */
};

static bool flush(struct seeding *seeding, GError **error)
{
    bool is_done = seeding->count == 0 ||
                   seeding->on_batch(seeding->context, seeding->entries, seeding->count, error);
    seeding->count = 0;
    g_string_chunk_clear(seeding->ids);
    return is_done;
}

static bool replay(void *context, const struct past_balance *row, GError **error)
{
    struct seeding *seeding = context;
    if (row->flaw || row->at > seeding->now)
        return true;
    if (seeding->count == 0 ||
        !g_str_equal(seeding->entries[seeding->count - 1].account, row->id)) {
        if (seeding->count == BATCH && !flush(seeding, error))
            return false;
        seeding->entries[seeding->count++] = (struct pace_entry){
            .account = g_string_chunk_insert(seeding->ids, row->id), .has_changed = true};
        seeding->seen_at = 0;
    }
    struct pace_terms terms = {seeding->horizon, seeding->credit, row->resets_at};
    pace_observe(&seeding->entries[seeding->count - 1].pace, terms, row->amount, seeding->seen_at,
                 row->at);
    seeding->seen_at = row->at;
    return true;
}

static bool read_seeds(struct source *source, struct history_request request, wall_time now,
                       seed_handler *on_batch, void *context, GError **error)
{
    struct seeding seeding = {request.rule->warn_before,
                              /* The history does not say what a quota was. */
                              request.rule->policy.kind == RULE_QUOTA ? INFINITY : 0, now, on_batch,
                              context, .ids = g_string_chunk_new(4096),
                              .entries = g_new(struct pace_entry, BATCH)};
    request.on_row = replay;
    request.context = &seeding;
    bool is_done = balance_history_read(source, &request, error) && flush(&seeding, error);
    g_free(seeding.entries);
    g_string_chunk_free(seeding.ids);
    return is_done;
}

bool source_read_seeds(struct source *source, const struct rule *rule,
                       const struct columns *columns, wall_time now, seed_handler *on_batch,
                       void *context, GError **error)
{
    struct history_request request = {rule, columns, .timeout = rule->query_timeout};
    return read_seeds(source, request, now, on_batch, context, error);
}

static bool keep_pace(void *pace, struct pace_entry *entries, size_t count G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    *(struct pace *)pace = entries->pace;
    return true;
}

void source_seed_one(struct source *source, const struct rule *rule, const struct account *account,
                     wall_time now, struct pace *pace)
{
    millis timeout = MIN(rule->query_timeout, source_paces(source, rule)->patience);
    struct history_request request = {rule, account->columns, timeout,
                                      .only_id = account_id(account)};
    read_seeds(source, request, now, keep_pace, pace, NULL);
}

/* A scan under warn_before. PostgreSQL cannot tell who is due by the time left, so every account's
 * amounts are read and held against its pace, and only those that are short are read whole. */
#include "source_by_time.h"

#include "sighting.h"
#include "source_seeds.h"
#include "source_survey.h"

#define HISTORY_RETRY (10 * MINUTE)

struct scan {
    struct sighting sighting;
    struct source_paces *paces;
    struct pace_header header;
    struct spool *due;
};

/* One that turns out to be a bad row is added as due, so that the scan names it. */
static bool add_if_short(struct scan *scan, const struct sighting *sighting,
                         const struct account *account, const struct pace *pace, GError **error)
{
    if (!account_flaw(account) || account->is_due)
        return !sighting_is_short(sighting, account, pace) ||
               sighting_add(sighting, account, pace, scan->due, error);
    OWNED(account) copy = account_copy(account);
    copy->is_due = true;
    return spool_add(scan->due, copy, error);
}

/* Reads these accounts whole, and judges them again. */
static bool add_short(struct scan *scan, const GPtrArray *amounts, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < amounts->len; i++)
        g_ptr_array_add(ids, g_strdup(account_id(amounts->pdata[i])));
    struct sighting sighting = scan->sighting;
    sighting.began = clock_now();
    OWNED(spool) rows = source_read_ids(sighting.source, sighting.rule, ids, error);
    const GPtrArray *page = NULL;
    while (rows && (page = spool_read(rows, error)) && page->len > 0) {
        bool has_paces = true;
        g_autoptr(GArray) entries = sighting_observe(&sighting, page, &has_paces);
        for (guint i = 0; i < page->len; i++) {
            const struct pace *pace = &g_array_index(entries, struct pace_entry, i).pace;
            if (!add_if_short(scan, &sighting, page->pdata[i], pace, error))
                return false;
        }
    }
    return page != NULL;
}

static bool add_all_short(struct scan *scan, struct spool *amounts, GError **error)
{
    const GPtrArray *page;
    while ((page = spool_read(amounts, error)) && page->len > 0)
        if (!add_short(scan, page, error))
            return false;
    return page != NULL;
}

static bool add_by_stored_paces(struct scan *scan, GError **error)
{
    scan->sighting.began = clock_now();
    OWNED(spool) amounts = source_read_amounts(scan->sighting.source, scan->sighting.rule, error);
    if (!amounts)
        return false;
    if (spool_gap(amounts))
        spool_set_gap(scan->due, g_strdup(spool_gap(amounts)));
    OWNED(spool) short_ones = source_survey(&scan->sighting, amounts, scan->header, error);
    return short_ones && add_all_short(scan, short_ones, error);
}

static bool read_seeds(struct scan *scan, const struct columns *columns, seed_handler *on_batch,
                       GError **error)
{
    const struct sighting *sighting = &scan->sighting;
    wall_time now = source_time(sighting->source, sighting->rule, clock_now());
    return source_read_seeds(sighting->source, sighting->rule, columns, now, on_batch, scan, error);
}

/* For a preview before the first scan, which has nowhere to keep the paces. */
static bool add_by_seeds(void *context, struct pace_entry *entries, size_t count, GError **error)
{
    struct scan *scan = context;
    struct sighting *sighting = &scan->sighting;
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(ids, g_strdup(entries[i].account));
    sighting->began = clock_now();
    OWNED(spool) rows = source_read_ids(sighting->source, sighting->rule, ids, error);
    OWNED(roster) roster = rows ? roster_new(rows, error) : NULL;
    for (size_t i = 0; roster && i < count; i++) {
        const struct account *account = roster_get(roster, entries[i].account);
        if (!account)
            continue;
        sighting_apply(sighting, account, 0, &entries[i].pace);
        if (sighting_is_short(sighting, account, &entries[i].pace) &&
            !sighting_add(sighting, account, &entries[i].pace, scan->due, error))
            return false;
    }
    return roster != NULL;
}

static bool store_seeds(void *context, struct pace_entry *entries, size_t count, GError **error)
{
    const struct scan *scan = context;
    return pace_table_write(scan->paces->table, entries, count) ||
           error_set(error, ERROR_UNREACHABLE, "Redis does not take the paces");
}

/* A `history` that fails must not fail the scan, which can still alert by the threshold. */
static void seed(struct scan *scan, const struct columns *columns)
{
    const struct rule *rule = scan->sighting.rule;
    instant failed_at = scan->paces->history_failed_at;
    if (failed_at != 0 && clock_now() < failed_at + HISTORY_RETRY)
        return;
    /* The seeds are older than any scan. */
    scan->header.scanned_at = 0;
    if (!pace_table_write_header(scan->paces->table, &scan->header))
        return;
    g_autoptr(GError) error = NULL;
    scan->header.is_seeded = read_seeds(scan, columns, store_seeds, &error);
    if (error && error->code != ERROR_STOPPED) {
        scan->paces->history_failed_at = clock_now();
        g_prefix_error(&error, "paces are learnt from the scans alone; ");
        LOG(LEVEL_WARN, "warning", TEXT("rule", rule->name), TEXT("reason", error->message));
    }
}

struct spool *source_scan_by_time(struct source *source, const struct rule *rule, bool learns,
                                  GError **error)
{
    struct scan scan = {{source, rule, learns, clock_now()}, .paces = source_paces(source, rule)};
    bool has_redis = pace_table_read(scan.paces->table, &scan.header, NULL, 0);
    if (has_redis && learns && rule->history && !scan.header.is_seeded) {
        OWNED(columns) columns = source_describe(source, rule, error);
        if (!columns)
            return NULL;
        seed(&scan, columns);
    }

    scan.sighting.began = clock_now();
    struct spool *rows =
        source_read_table(source, rule, &(struct selection){.only_due = true}, error);
    scan.due = sighting_annotate(&scan.sighting, rows, error);
    if (!scan.due || !has_redis)
        return scan.due;
    g_autoptr(GError) failure = NULL;
    if (!learns && rule->history && !scan.header.is_seeded
            ? read_seeds(&scan, spool_columns(scan.due), add_by_seeds, &failure)
            : add_by_stored_paces(&scan, &failure))
        return scan.due;
    /* The daemon's scan still alerts those past their threshold, and fails afterwards. */
    if (learns && failure->code != ERROR_STOPPED) {
        spool_set_gap(scan.due, g_strconcat("only the threshold was applied to some accounts: ",
                                            failure->message, NULL));
        return scan.due;
    }
    spool_free(scan.due);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

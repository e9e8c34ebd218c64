#include "sighting.h"

#include "source_seeds.h"

#include <math.h>

/* By how much two readings of one database's clock may disagree. */
#define CLOCK_JITTER (5 * SECOND)

static wall_time time_of(const struct sighting *sighting)
{
    return source_time(sighting->source, sighting->rule, sighting->began);
}

/* NAN if it has none from which to learn. A quota's is its use, below zero, so that a change of the
 * quota is neither spending nor a top-up. */
static double balance_of(const struct account *account)
{
    const char *text = account_figures(account).balance;
    double balance = text && !account_flaw(account) ? g_ascii_strtod(text, NULL) : NAN;
    if (!isfinite(balance))
        return NAN;
    return account->columns->kind == RULE_QUOTA ? -balance : balance;
}

static struct pace_terms terms_of(const struct sighting *sighting, const struct account *account)
{
    struct pace_terms terms = {sighting->rule->warn_before, .resets_at = account->period};
    const char *quota = account_figures(account).threshold;
    if (account->columns->kind == RULE_QUOTA)
        terms.credit = quota ? g_ascii_strtod(quota, NULL) : INFINITY;
    return terms;
}

bool sighting_apply(const struct sighting *sighting, const struct account *account,
                    wall_time unmoved_at, struct pace *pace)
{
    double balance = balance_of(account);
    return !isnan(balance) &&
           pace_observe(pace, terms_of(sighting, account), balance, unmoved_at, time_of(sighting));
}

/* How long ago the balance moved can no longer be told, so its usual gap stands in for that. */
static void follow_clock_back(const struct sighting *sighting, struct pace_entry *entry)
{
    double gap = CLAMP(entry->pace.gap * (double)DAY, (double)sighting->rule->interval, 365. * DAY);
    wall_time moved_at = time_of(sighting) - (millis)gap;
    entry->seen_at = 0;
    if (entry->pace.moved_at > moved_at) {
        entry->pace.moved_at = moved_at;
        entry->has_changed = true;
    }
}

GArray *sighting_observe(const struct sighting *sighting, const GPtrArray *page, bool *has_paces)
{
    GArray *array = g_array_sized_new(false, true, sizeof(struct pace_entry), page->len);
    struct pace_entry *entries = (struct pace_entry *)g_array_set_size(array, page->len)->data;
    for (guint i = 0; i < page->len; i++)
        entries[i].account = account_id(page->pdata[i]);

    const struct source_paces *paces = source_paces(sighting->source, sighting->rule);
    struct pace_table *table = paces->table;
    struct pace_header header;
    if (!pace_table_read(table, &header, entries, page->len)) {
        *has_paces = false;
        return array;
    }
    /* Before the first scan, a question about one account gets the answer that the scan will. */
    if (paces->patience && page->len == 1 && sighting->rule->history && !header.is_seeded)
        source_seed_one(sighting->source, sighting->rule, page->pdata[0], time_of(sighting),
                        &entries->pace);
    wall_time present = source_time(sighting->source, sighting->rule, clock_now());
    for (guint i = 0; i < page->len; i++) {
        struct pace_entry *entry = &entries[i];
        if (MAX(entry->pace.moved_at, entry->seen_at) > present + CLOCK_JITTER)
            follow_clock_back(sighting, entry);
        entry->has_changed |=
            sighting_apply(sighting, page->pdata[i], entry->seen_at, &entry->pace);
    }
    if (sighting->learns)
        pace_table_write(table, entries, page->len);
    return array;
}

bool sighting_is_short(const struct sighting *sighting, const struct account *account,
                       const struct pace *pace)
{
    return !account->is_due &&
           pace_outlook(pace, terms_of(sighting, account), time_of(sighting)).verdict ==
               PACE_SHORT &&
           !isnan(balance_of(account)) && figures_are_numbers(account_figures(account));
}

bool sighting_add(const struct sighting *sighting, const struct account *account,
                  const struct pace *pace, struct spool *to, GError **error)
{
    OWNED(account) copy = account_copy(account);
    if (!isnan(balance_of(account)))
        account_set_outlook(copy,
                            pace_outlook(pace, terms_of(sighting, account), time_of(sighting)));
    return spool_add(to, copy, error);
}

static bool add_all(const struct sighting *sighting, struct spool *rows, struct spool *to,
                    GError **error)
{
    const GPtrArray *page;
    while ((page = spool_read(rows, error)) && page->len > 0) {
        bool has_paces = true;
        g_autoptr(GArray) entries = sighting_observe(sighting, page, &has_paces);
        for (guint i = 0; i < page->len; i++)
            if (!sighting_add(sighting, page->pdata[i],
                              &g_array_index(entries, struct pace_entry, i).pace, to, error))
                return false;
    }
    return page != NULL;
}

struct spool *sighting_annotate(const struct sighting *sighting, struct spool *rows, GError **error)
{
    if (!rows || !sighting->rule->warn_before)
        return rows;
    struct spool *annotated = spool_new(spool_columns(rows));
    spool_set_gap(annotated, g_strdup(spool_gap(rows)));
    if (!add_all(sighting, rows, annotated, error))
        g_clear_pointer(&annotated, spool_free);
    spool_free(rows);
    return annotated;
}

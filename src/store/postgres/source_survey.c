#include "source_survey.h"

#include <pthread.h>

#define MOST_FOR_ONE_THREAD 2000

struct survey {
    const struct sighting *sighting;

    pthread_mutex_t lock; /* for the rest */
    struct spool *short_ones;
    size_t with_pace;
    bool has_paces; /* Redis has answered for every page */
};

static bool observe_page(void *context, const GPtrArray *page, GError **error)
{
    struct survey *survey = context;
    if (!deadline_check(deadline_after(FOREVER, source_stop(survey->sighting->source)), error))
        return false;
    bool has_paces = true;
    g_autoptr(GArray) entries = sighting_observe(survey->sighting, page, &has_paces);
    g_autoptr(GPtrArray) short_ones = g_ptr_array_new();
    size_t with_pace = 0;
    for (guint i = 0; i < page->len; i++) {
        struct account *account = page->pdata[i];
        const struct pace *pace = &g_array_index(entries, struct pace_entry, i).pace;
        with_pace += pace->moved_at != 0;
        /* An id with two balances has no pace, so nothing says that it is not due. */
        if (account->flaw == FLAW_REPEATED_ID || sighting_is_short(survey->sighting, account, pace))
            g_ptr_array_add(short_ones, account);
    }

    pthread_mutex_lock(&survey->lock);
    survey->with_pace += with_pace;
    survey->has_paces &= has_paces;
    bool is_done = true;
    for (guint i = 0; is_done && i < short_ones->len; i++)
        is_done = spool_add(survey->short_ones, short_ones->pdata[i], error);
    pthread_mutex_unlock(&survey->lock);
    return is_done;
}

/* The accounts that exist, as bits chosen by their hash. A vanished account that shares a bit is
 * kept, until a sweep with another salt. */
struct presence {
    guint8 *bits;
    size_t size;
    uint64_t salt;
};

static size_t bit_of(const struct presence *presence, const char *id)
{
    uint64_t hash = presence->salt;
    for (; *id; id++) {
        hash = (hash ^ (unsigned char)*id) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (size_t)(hash % (8 * presence->size));
}

static bool is_present(const void *context, const char *id)
{
    const struct presence *presence = context;
    size_t bit = bit_of(presence, id);
    return presence->bits[bit / 8] & 1U << bit % 8;
}

static void sweep_vanished(struct pace_table *table, struct pace_header *header, wall_time now,
                           struct spool *amounts)
{
    size_t size = CLAMP(4 * spool_count(amounts), (size_t)128 << 10, (size_t)4 << 20);
    struct presence presence = {g_malloc0(size), size, g_random_int()};
    const GPtrArray *page;
    while ((page = spool_read(amounts, NULL)) && page->len > 0) {
        for (guint i = 0; i < page->len; i++) {
            size_t bit = bit_of(&presence, account_id(page->pdata[i]));
            presence.bits[bit / 8] |= (guint8)(1U << bit % 8);
        }
    }
    if (page)
        pace_table_sweep(table, header, now, is_present, &presence);
    g_free(presence.bits);
}

struct spool *source_survey(const struct sighting *sighting, struct spool *amounts,
                            struct pace_header header, GError **error)
{
    OWNED(spool) short_ones = spool_new(spool_columns(amounts));
    struct survey survey = {sighting, PTHREAD_MUTEX_INITIALIZER, short_ones, .has_paces = true};
    size_t threads = spool_count(amounts) > MOST_FOR_ONE_THREAD ? 2 : 1;
    if (!spool_visit(amounts, observe_page, (void *[]){&survey, &survey}, threads, error))
        return NULL;

    if (sighting->learns && survey.has_paces && !spool_gap(amounts)) {
        struct pace_table *table = source_paces(sighting->source, sighting->rule)->table;
        wall_time now = source_time(sighting->source, sighting->rule, sighting->began);
        if (pace_table_needs_sweep(table, &header, survey.with_pace, now))
            sweep_vanished(table, &header, now, amounts);
        header.scanned_at = now;
        pace_table_write_header(table, &header);
    }
    return g_steal_pointer(&short_ones);
}

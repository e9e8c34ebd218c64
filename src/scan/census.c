#include "census.h"

#define LOW_MASK ((INT64_C(1) << EPISODE_LOW_BITS) - 1)
#define ABSENT_AT_ONCE 1000

struct census {
    struct ledger *ledger;
    const struct rule *rule;
    struct bucket_sums stored[EPISODE_BUCKETS], counted[EPISODE_BUCKETS];
    bool differs[EPISODE_BUCKETS];
    bool is_recount;

    /* The episodes in the buckets that differ. */
    GArray *open; /* their fingerprints, ascending */
    bool *is_met;
    guint next_absent;
};

/* FNV-1a, as GLib's hashes have only 32 bits. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

enum fullness fullness_of(const struct rule *rule, const struct account *account)
{
    struct figures figures = account_figures(account);
    if (account->flaw == FLAW_REPEATED_ID || !figures_are_numbers(figures))
        return FULLNESS_UNKNOWN;
    return policy_has_run_out(&rule->policy, figures) ? FULLNESS_RUN_OUT : FULLNESS_SOME_LEFT;
}

int64_t fingerprint_of(const struct rule *rule, const struct account *account)
{
    uint64_t hash = hash_text(UINT64_C(0xcbf29ce484222325), account_id(account));
    hash = hash_text(hash + fullness_of(rule, account), account_customer(account));
    return (int64_t)(hash >> 1);
}

int64_t fingerprint_with(int64_t fingerprint, const char *text)
{
    return (fingerprint & ~LOW_MASK) | (int64_t)(hash_text((uint64_t)fingerprint, text) >> 33);
}

static int bucket_of(int64_t fingerprint)
{
    return (int)(fingerprint >> EPISODE_BUCKET_SHIFT);
}

static int compare(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int compare_high(const void *left, const void *right)
{
    return compare(&(int64_t){*(const int64_t *)left & ~LOW_MASK},
                   &(int64_t){*(const int64_t *)right & ~LOW_MASK});
}

static bool fetch(struct census *census, GError **error)
{
    g_array_set_size(census->open, 0);
    bool is_done = ledger_episode_fingerprints(census->ledger, census->rule, census->differs,
                                               census->open, error);
    g_free(census->is_met);
    census->is_met = g_new0(bool, census->open->len);
    census->next_absent = 0;
    return is_done;
}

static bool compare_rows(struct census *census, struct spool *due, GError **error)
{
    const GPtrArray *page;
    while ((page = spool_read(due, error)) && page->len > 0) {
        for (guint i = 0; i < page->len; i++) {
            if (!*account_id(page->pdata[i]))
                continue;
            int64_t fingerprint = fingerprint_of(census->rule, page->pdata[i]);
            census->counted[bucket_of(fingerprint)].high += fingerprint >> EPISODE_LOW_BITS;
        }
    }
    if (!page || !ledger_episode_sums(census->ledger, census->rule, census->stored, error))
        return false;
    for (int b = 0; b < EPISODE_BUCKETS; b++)
        census->differs[b] = census->counted[b].high != census->stored[b].high;
    return fetch(census, error);
}

struct census *census_new(struct ledger *ledger, const struct rule *rule, struct spool *due,
                          GError **error)
{
    struct census *census = g_new0(struct census, 1);
    census->ledger = ledger;
    census->rule = rule;
    census->open = g_array_new(false, false, sizeof(int64_t));
    if (!compare_rows(census, due, error))
        g_clear_pointer(&census, census_free);
    return census;
}

void census_free(struct census *census)
{
    g_array_unref(census->open);
    g_free(census->is_met);
    g_free(census);
}

bool census_differs(const struct census *census)
{
    return memchr(census->differs, true, sizeof census->differs) != NULL;
}

bool census_knows(const struct census *census, const struct account *account)
{
    int64_t fingerprint = fingerprint_of(census->rule, account);
    return !census->differs[bucket_of(fingerprint)] ||
           g_array_binary_search(census->open, &fingerprint, compare_high, NULL);
}

bool census_count(struct census *census, int64_t fingerprint)
{
    census->counted[bucket_of(fingerprint)].low += fingerprint & LOW_MASK;
    guint index;
    if (!g_array_binary_search(census->open, &fingerprint, compare, &index))
        return census->differs[bucket_of(fingerprint)];
    census->is_met[index] = true;
    return false;
}

GPtrArray *census_absent(struct census *census, GError **error)
{
    /* One that has merely changed has a new fingerprint by now, so a batch may find nobody. */
    while (census->next_absent < census->open->len) {
        g_autoptr(GArray) unmet = g_array_new(false, false, sizeof(int64_t));
        for (guint *i = &census->next_absent; *i < census->open->len && unmet->len < ABSENT_AT_ONCE;
             ++*i)
            if (!census->is_met[*i])
                g_array_append_val(unmet, g_array_index(census->open, int64_t, *i));
        GPtrArray *ids = ledger_fingerprinted(census->ledger, census->rule, unmet, error);
        if (!ids || ids->len > 0)
            return ids;
        g_ptr_array_unref(ids);
    }
    return g_ptr_array_new();
}

bool census_recount(struct census *census, GError **error)
{
    census->is_recount = true;
    for (int b = 0; b < EPISODE_BUCKETS; b++)
        census->differs[b] = !census->differs[b] && census->counted[b].low != census->stored[b].low;
    return fetch(census, error);
}

bool census_wants(const struct census *census, const struct account *account)
{
    return !census->is_recount || census->differs[bucket_of(fingerprint_of(census->rule, account))];
}

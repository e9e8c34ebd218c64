#include "alertd/store/roster.h"

struct roster {
    struct columns *columns;
    GHashTable *by_id;
};

struct roster *roster_new(struct spool *spool, GError **error)
{
    struct roster *roster = g_new(struct roster, 1);
    roster->columns = columns_share(spool_columns(spool));
    roster->by_id =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)account_free);
    const GPtrArray *page;
    while ((page = spool_read(spool, error)) && page->len > 0)
        for (guint i = 0; i < page->len; i++)
            g_hash_table_insert(roster->by_id, g_strdup(account_id(page->pdata[i])),
                                account_copy(page->pdata[i]));
    if (page)
        return roster;
    roster_free(roster);
    return NULL;
}

void roster_free(struct roster *roster)
{
    g_hash_table_unref(roster->by_id);
    columns_free(roster->columns);
    g_free(roster);
}

const struct account *roster_get(const struct roster *roster, const char *typed_id)
{
    const struct account *account = g_hash_table_lookup(roster->by_id, typed_id);
    if (account)
        return account;
    g_autofree char *id = columns_clean_id(roster->columns, typed_id);
    return id ? g_hash_table_lookup(roster->by_id, id) : NULL;
}

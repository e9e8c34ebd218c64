#include "preview_namesakes.h"

struct use {
    uint64_t address; /* a hash of it */
    char *account;
};

struct namesakes {
    GArray *uses;
    GStringChunk *ids;
    char *last_id;
};

struct namesakes *namesakes_new(void)
{
    struct namesakes *namesakes = g_new0(struct namesakes, 1);
    namesakes->uses = g_array_new(false, false, sizeof(struct use));
    namesakes->ids = g_string_chunk_new(4096);
    return namesakes;
}

void namesakes_free(struct namesakes *namesakes)
{
    g_array_unref(namesakes->uses);
    g_string_chunk_free(namesakes->ids);
    g_free(namesakes);
}

/* FNV-1a. GLib's own hash has too few bits for a million addresses. */
static uint64_t hash_of(const char *address)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *address; address++)
        hash = (hash ^ (unsigned char)g_ascii_tolower(*address)) * UINT64_C(0x100000001b3);
    return hash;
}

void namesakes_add(struct namesakes *namesakes, const struct channel *channel,
                   const struct observer *observer)
{
    const struct account *account = observer->account;
    if (!channel->to_column || channel->medium == MEDIUM_DATA ||
        observer->recipient.verdict != VERDICT_SEND ||
        !address_is_blank(account_get(account, "account_label")))
        return;
    if (g_strcmp0(namesakes->last_id, account_id(account)) != 0)
        namesakes->last_id = g_string_chunk_insert(namesakes->ids, account_id(account));
    g_auto(GStrv) addresses = g_strsplit(observer->recipient.address, ADDRESS_SEPARATOR, -1);
    for (char **address = addresses; *address; address++) {
        struct use use = {hash_of(*address), namesakes->last_id};
        g_array_append_val(namesakes->uses, use);
    }
}

static int by_address(const void *left, const void *right)
{
    const struct use *first = left, *second = right;
    return (first->address > second->address) - (first->address < second->address);
}

struct faults namesakes_count(struct namesakes *namesakes, GStringChunk *text)
{
    struct faults faults = {0};
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_array_sort(namesakes->uses, by_address);
    for (guint i = 1; i < namesakes->uses->len; i++) {
        const struct use *use = &g_array_index(namesakes->uses, struct use, i), *before = use - 1;
        if (use->address != before->address || use->account == before->account)
            continue;
        if (!faults.examples) {
            g_autofree char *pair = g_strdup_printf("%s and %s", before->account, use->account);
            faults.examples = g_string_chunk_insert(text, pair);
        }
        g_hash_table_add(accounts, before->account);
        g_hash_table_add(accounts, use->account);
    }
    faults.count = g_hash_table_size(accounts);
    return faults;
}

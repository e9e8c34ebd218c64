#include "clashes.h"

#include "lookup.h"

#define PAGES_COMPARED 10

#define ADVICE                                                                                     \
    "the id %s has different addresses in the rules %s and %s, which take their ids from "         \
    "different tables; set customer_column in the rule whose ids are not the customers"

static bool may_clash(const struct ops *ops, const struct rule *one, const struct rule *other)
{
    if (one->customer_column || other->customer_column)
        return false;
    g_autoptr(GError) error = NULL;
    OWNED(columns) left = source_describe(ops->source, one, &error);
    OWNED(columns) right = left ? source_describe(ops->source, other, &error) : NULL;
    return right && left->id_table && right->id_table &&
           (left->id_table != right->id_table || g_strcmp0(one->source, other->source) != 0);
}

static gboolean is_same_address(const void *left, const void *right)
{
    return g_ascii_strcasecmp(left, right) == 0;
}

/* Some channel has an address in both, and no address is in both. */
static bool are_strangers(const struct config *config, const struct account *one,
                          const struct account *other)
{
    bool are_comparable = false;
    for (size_t i = 0; i < config->channel_count; i++) {
        g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) right = g_ptr_array_new_with_free_func(g_free);
        lookup_addresses_in(left, config, &config->channels[i], one);
        lookup_addresses_in(right, config, &config->channels[i], other);
        for (unsigned j = 0; j < left->len; j++)
            if (g_ptr_array_find_with_equal_func(right, left->pdata[j], is_same_address, NULL))
                return false;
        are_comparable |= left->len > 0 && right->len > 0;
    }
    return are_comparable;
}

static bool clashes_at(const struct ops *ops, const struct rule *one, const struct rule *other,
                       const char *id)
{
    OWNED(account) left = NULL;
    OWNED(account) right = NULL;
    return lookup_row(ops, one, id, &left, NULL) && left &&
           lookup_row(ops, other, id, &right, NULL) && right &&
           are_strangers(ops->config, left, right);
}

bool clashes_refuse(const struct ops *ops, const char *id, GError **error)
{
    const struct rule *end = ops->config->rules + ops->config->rule_count;
    for (const struct rule *one = ops->config->rules; one < end; one++)
        for (const struct rule *other = one + 1; other < end; other++)
            if (may_clash(ops, one, other) && clashes_at(ops, one, other, id))
                return ops_fail(error, FAILURE_REFUSED, ADVICE, id, one->name, other->name);
    return true;
}

/* For the caller to free; or NULL. */
static char *first_clash(const struct ops *ops, const struct rule *one, const struct rule *other)
{
    g_autoptr(GError) error = NULL;
    OWNED(spool) spool = source_all(ops->source, other, &error);
    for (int pages = 0; !error && pages < PAGES_COMPARED; pages++) {
        const GPtrArray *page = spool_read(spool, &error);
        if (!page || page->len == 0)
            break;
        g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
        for (unsigned i = 0; i < page->len; i++)
            g_ptr_array_add(ids, g_strdup(account_id(page->pdata[i])));
        OWNED(roster) roster = source_roster(ops->source, one, ids, &error);
        for (unsigned i = 0; roster && i < page->len; i++) {
            const struct account *twin = roster_get(roster, ids->pdata[i]);
            if (twin && are_strangers(ops->config, twin, page->pdata[i]))
                return g_strdup(ids->pdata[i]);
        }
    }
    return NULL;
}

void clashes_check(struct checkup *checkup)
{
    const struct ops *ops = checkup->ops;
    const struct rule *end = ops->config->rules + ops->config->rule_count;
    for (const struct rule *one = ops->config->rules; one < end; one++)
        for (const struct rule *other = one + 1; other < end; other++) {
            g_autofree char *id = may_clash(ops, one, other) ? first_clash(ops, one, other) : NULL;
            if (!id)
                continue;
            checkup_turn_to(checkup, "rule", other->name);
            checkup_find(checkup, CHECK_WARNING, "%s:%u: " ADVICE, other->query_place.file,
                         other->query_place.line, id, one->name, other->name);
        }
}

#include "digest_groups.h"

#include <string.h>

/* What the allocator and the containers add. */
#define GROUP_OVERHEAD 256
#define ACCOUNT_OVERHEAD 32

struct groups {
    enum direction when;
    unsigned limit;
    size_t budget, bytes;
    char *after, *before; /* the keys of this pass lie between; NULL for no bound */
    GTree *by_key;
};

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

static void group_free(void *element)
{
    struct group *group = element;
    g_ptr_array_unref(group->accounts);
    g_free(group->key);
    g_free(group->name);
    g_free(group);
}

struct groups *groups_new(enum direction when, unsigned limit, size_t budget, const char *after)
{
    struct groups *groups = g_new(struct groups, 1);
    *groups = (struct groups){when, limit, budget, .after = g_strdup(after),
                              .by_key = g_tree_new_full(compare_keys, NULL, NULL, group_free)};
    return groups;
}

void groups_free(struct groups *groups)
{
    g_tree_unref(groups->by_key);
    g_free(groups->after);
    g_free(groups->before);
    g_free(groups);
}

/* The accounts that are due only by their pace come after the others, the soonest first. */
struct depth {
    double past_threshold;
    millis time_left;
};

static struct depth depth_of(enum direction when, const struct account *account)
{
    struct figures figures = account_figures(account);
    double excess = g_ascii_strtod(figures.balance, NULL) - g_ascii_strtod(figures.threshold, NULL);
    if (account->columns->kind == RULE_QUOTA) /* by its share */
        excess = 1 + excess / g_ascii_strtod(figures.threshold, NULL);
    double past = when == WHEN_BELOW ? -excess : excess;
    return past < 0 ? (struct depth){-1, account->outlook.time_left}
                    : (struct depth){past > 0 ? past : 0, 0};
}

static bool is_deeper(struct depth depth, struct depth other)
{
    return depth.past_threshold > other.past_threshold ||
           (depth.past_threshold == other.past_threshold && depth.time_left < other.time_left);
}

/* Past those that are as deep, so that equals stay in order of id. */
static guint place_of(enum direction when, const GPtrArray *accounts, const struct account *account)
{
    struct depth depth = depth_of(when, account);
    guint low = 0, high = accounts->len;
    /* Most accounts are no deeper than the last that is listed, so that one is tried first. */
    for (guint middle = high - 1; low < high; middle = (low + high) / 2) {
        if (is_deeper(depth, depth_of(when, accounts->pdata[middle])))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static size_t size_of(const struct account *account)
{
    return account->size + ACCOUNT_OVERHEAD;
}

static void list_account(const struct groups *groups, struct group *group,
                         const struct account *account)
{
    GPtrArray *accounts = group->accounts;
    guint place = place_of(groups->when, accounts, account);
    if (place >= group->limit)
        return;
    g_ptr_array_insert(accounts, (int)place, account_copy(account));
    group->bytes += size_of(account);
    while (accounts->len > group->limit || (accounts->len > 1 && group->bytes > groups->budget)) {
        group->bytes -= size_of(accounts->pdata[accounts->len - 1]);
        g_ptr_array_remove_index(accounts, accounts->len - 1);
        /* Or else a shallower account could take the place of the one just dropped. */
        group->limit = accounts->len;
    }
}

static void drop_last(struct groups *groups)
{
    struct group *last = g_tree_node_value(g_tree_node_last(groups->by_key));
    groups->bytes -= last->bytes;
    g_free(groups->before);
    groups->before = g_strdup(last->key);
    g_tree_remove(groups->by_key, groups->before);
}

void groups_add(struct groups *groups, const char *key, const char *name,
                const struct account *account)
{
    if ((groups->after && strcmp(key, groups->after) <= 0) ||
        (groups->before && strcmp(key, groups->before) >= 0))
        return;
    struct group *group = g_tree_lookup(groups->by_key, key);
    if (group) {
        groups->bytes -= group->bytes;
    } else {
        group = g_new(struct group, 1);
        *group = (struct group){
            .key = g_strdup(key),
            .name = g_strdup(name),
            .accounts = g_ptr_array_new_with_free_func((GDestroyNotify)account_free),
            .limit = groups->limit,
            .bytes = GROUP_OVERHEAD + 2 * strlen(key),
        };
        g_tree_insert(groups->by_key, group->key, group);
    }
    group->count++;
    list_account(groups, group, account);
    groups->bytes += group->bytes;
    while (groups->bytes > groups->budget && g_tree_nnodes(groups->by_key) > 1)
        drop_last(groups);
}

GPtrArray *groups_list(const struct groups *groups)
{
    GPtrArray *list = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(groups->by_key); node; node = g_tree_node_next(node))
        g_ptr_array_add(list, g_tree_node_value(node));
    return list;
}

bool groups_have_more(const struct groups *groups)
{
    return groups->before != NULL;
}

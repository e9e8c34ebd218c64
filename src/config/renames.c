#include "alertd/config/renames.h"

#include "text.h"
#include "values.h"

#include <pthread.h>
#include <string.h>

struct renames {
    GPtrArray *namings;
    _Atomic bool are_awaited;
};

/* Guards a loaded config's arena. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct renames *renames_new(struct arena *arena)
{
    struct renames *renames = ARENA_NEW(arena, struct renames, 1);
    renames->namings = arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    return renames;
}

#define SHARED_HISTORY                                                                             \
    "%s would share the history of %s on line %u, under the name %s; "                             \
    "give one of them another name or another was"

static void set_former_names(struct arena *arena, struct naming *naming, const char *names)
{
    char **list = arena_adopt(arena, g_strsplit(names, ",", -1), (GDestroyNotify)g_strfreev);
    const char *first = *list ? list[g_strv_length(list) - 1] : naming->name;
    naming->former_names = (const char *const *)list;
    *naming->ledger_name = arena_keep(arena, g_strconcat(naming->prefix, first, NULL));
}

const struct naming *section_claim_ledger_name(struct section *section, const char *prefix,
                                               const char *_Atomic *ledger_name)
{
    struct loader *loader = section->loader;
    const struct setting *was = setting_find(section, "was");
    bool is_renamed =
        was && was->is_good && (is_name(was->text) || refuse(was, "is no usable name; " NAME_RULE));
    char *name =
        arena_keep(loader->arena, g_ascii_strdown(is_renamed ? was->text : section->name, -1));
    struct naming *naming = ARENA_NEW(loader->arena, struct naming, 1);
    *naming = (struct naming){
        .kind = loader->kinds[section->kind].name,
        .name = arena_keep(loader->arena, g_ascii_strdown(section->name, -1)),
        .was = is_renamed ? name : NULL,
        .line = is_renamed ? was->line : section->line,
        .prefix = arena_copy(loader->arena, prefix),
        .ledger_name = ledger_name,
    };
    set_former_names(loader->arena, naming, is_renamed ? name : "");
    g_ptr_array_add(loader->config->renames->namings, naming);
    if (is_renamed)
        loader->config->renames->are_awaited = true;

    const struct section *other = g_hash_table_lookup(loader->ledger_names[section->kind], name);
    if (other)
        problem(loader->problems, naming->line, SHARED_HISTORY, section->name, other->name,
                other->line, name);
    else
        g_hash_table_insert(loader->ledger_names[section->kind], name, section);
    return naming;
}

const GPtrArray *config_namings(const struct config *config)
{
    return config->renames->namings;
}

bool config_awaits_renames(const struct config *config)
{
    return config->renames->are_awaited;
}

static bool stay_apart(const struct config *config, const char *const *former_names, GError **error)
{
    const GPtrArray *namings = config_namings(config);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < namings->len; i++) {
        struct naming *naming = namings->pdata[i];
        const char *names = former_names[i] ? former_names[i] : naming->name;
        const char *comma = strrchr(names, ',');
        const char *first = comma ? comma + 1 : names;
        char *key = g_strjoin(" ", naming->kind, first, NULL);
        const struct naming *other = g_hash_table_lookup(taken, key);
        g_hash_table_insert(taken, key, naming);
        if (other)
            return error_set(error, ERROR_INVALID, "%s:%u: " SHARED_HISTORY, config->path,
                             naming->line, naming->name, other->name, other->line, first);
    }
    return true;
}

bool config_follow_renames(const struct config *config, const char *const *former_names,
                           GError **error)
{
    struct renames *renames = config->renames;
    pthread_mutex_lock(&lock);
    bool is_done = !renames->are_awaited || stay_apart(config, former_names, error);
    for (guint i = 0; is_done && renames->are_awaited && i < renames->namings->len; i++)
        if (former_names[i])
            set_former_names(config->arena, renames->namings->pdata[i], former_names[i]);
    renames->are_awaited = !is_done;
    pthread_mutex_unlock(&lock);
    return is_done;
}

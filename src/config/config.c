#include "loader.h"
#include "text.h"

static char *read_file(const char *path, GError **error)
{
    unsigned line;
    char *text = text_read(path, &line, error);
    if (!text && line)
        g_prefix_error(error, "%s:%u: the file ", path, line);
    else if (!text)
        g_prefix_error(error, "%s: the file ", path);
    return text;
}

static const char *directory_of(struct arena *arena, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_path_is_absolute(directory))
        return arena_copy(arena, directory);
    return arena_keep(arena,
                      g_build_filename(here, g_str_equal(directory, ".") ? NULL : directory, NULL));
}

static void load_sections(struct loader *loader, const GArray *blocks)
{
    loader->local_zone =
        arena_adopt(loader->arena, g_time_zone_new_local(), (GDestroyNotify)g_time_zone_unref);
    sections_declare(loader, blocks);
    services_load(loader);
    accesses_load(loader);
    channels_load(loader);
    wordings_load(loader);
    rules_load(loader);
    routes_load(loader);
    wordings_check_use(loader);
}

struct config *config_load(const char *path, const struct channel_type *const *types,
                           GError **error)
{
    g_autofree char *text = read_file(path, error);
    return text ? config_parse(text, path, types, error) : NULL;
}

struct config *config_parse(const char *whole, const char *path,
                            const struct channel_type *const *types, GError **error)
{
    g_autofree char *text = g_strdup(whole);
    struct config *config = g_new0(struct config, 1);
    g_atomic_ref_count_init(&config->references);
    config->arena = arena_new();
    config->path = arena_copy(config->arena, path);

    OWNED(arena) scratch = arena_new();
    OWNED(problems) problems = problems_new(path);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    struct loader loader = {config,        config->arena, scratch,
                            problems,      warnings,      directory_of(scratch, path),
                            section_kinds, .types = types};
    g_autoptr(GArray) blocks = syntax_parse(text, problems);
    if (blocks->len)
        load_sections(&loader, blocks);
    else
        problem(problems, 1,
                "nothing is set up yet; fill in the url of [postgres], a [rule] and a [channel], "
                "as man alertd.conf shows");
    g_ptr_array_add(warnings, NULL);
    config->warnings = arena_keep(config->arena, g_ptr_array_steal(warnings, NULL));
    if (problems_are_none(problems, error))
        return config;
    config_free(config);
    return NULL;
}

struct config *config_ref(struct config *config)
{
    g_atomic_ref_count_inc(&config->references);
    return config;
}

void config_free(struct config *config)
{
    if (!g_atomic_ref_count_dec(&config->references))
        return;
    arena_free(config->arena);
    g_free(config);
}

const struct rule *config_rule(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (g_ascii_strcasecmp(config->rules[i].name, name) == 0)
            return &config->rules[i];
    return NULL;
}

const struct channel *config_channel(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->channel_count; i++)
        if (g_ascii_strcasecmp(config->channels[i].name, name) == 0)
            return &config->channels[i];
    return NULL;
}

const struct digest *config_digest(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->digest_count; i++)
        if (g_ascii_strcasecmp(config->digests[i].name, name) == 0)
            return &config->digests[i];
    return NULL;
}

const struct rule *config_rule_in_ledger(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (g_strcmp0(config->rules[i].ledger_name, name) == 0)
            return &config->rules[i];
    return NULL;
}

const struct channel *config_channel_in_ledger(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->channel_count; i++)
        if (g_strcmp0(config->channels[i].ledger_name, name) == 0)
            return &config->channels[i];
    return NULL;
}

enum rule_kind config_kind_in_ledger(const struct config *config, const char *origin)
{
    const struct rule *rule = config_rule_in_ledger(config, origin);
    for (size_t i = 0; !rule && i < config->route_count; i++)
        if (g_strcmp0(config->routes[i].ledger_name, origin) == 0)
            rule = config->routes[i].accounts;
    return rule ? rule->policy.kind : RULE_BALANCE;
}

/* [route NAME], and [digest NAME], which is sent as a route. */
#include "loader.h"

static bool may_push_to(const struct channel *channel, const char *list)
{
    /* A loop of fallbacks is a problem of its own. */
    for (int i = 0; channel && i <= FALLBACKS_MAX; i++, channel = channel->fallback)
        if (g_strcmp0(channel->list, list) == 0)
            return true;
    return false;
}

static void check_needs(const struct section *section, const struct route *route)
{
    const struct setting *notify = setting_find(section, "notify");
    const struct setting *recheck = setting_find(section, "recheck");
    if (!notify && !recheck)
        problem(section->loader->problems, section->line,
                "[route %s] does nothing; add notify = CHANNEL or recheck = RULE", route->name);
    if (route->recheck &&
        !setting_find(section_find(section->loader, KIND_RULE, route->recheck->name), "channels"))
        refuse(recheck, "names %s, which alerts nobody; give that rule channels",
               route->recheck->name);
    for (size_t i = 0; i < route->notify_count; i++)
        if (may_push_to(route->notify[i], section->loader->config->events.list))
            refuse(notify,
                   "names %s, which would put each event back on the list it came from; give that "
                   "channel and its fallbacks another list",
                   route->notify[i]->name);
    const struct setting *accounts = setting_find(section, "accounts");
    if (accounts && route->accounts &&
        setting_find(section_find(section->loader, KIND_RULE, route->accounts->name),
                     "customer_column"))
        refuse(accounts,
               "names %s, which has customer_column; name a rule whose ids are the customers",
               route->accounts->name);
    if (accounts)
        return;
    for (size_t i = 0; i < route->notify_count; i++)
        if (route->notify[i]->to_column)
            refuse(notify,
                   "names %s, which needs an account's address; add accounts = RULE, or give the "
                   "channel a fixed address in to",
                   route->notify[i]->name);
}

/* What a route and a digest have in common, once the section's keys are read. */
static void complete_route(struct section *section, struct route *route, const char *prefix)
{
    static const char *const nothing[] = {NULL};
    struct loader *loader = section->loader;
    route->name = arena_keep(loader->arena, g_strconcat(prefix, section->name, NULL));
    g_autofree char *in_ledger = g_strconcat(ROUTE_PREFIX, prefix, NULL);
    section_claim_ledger_name(section, in_ledger, &route->ledger_name);
    route->place = (struct place){loader->config->path, section->line};
    route->on = route->on ? route->on : nothing;
    route->require = route->require ? route->require : nothing;
    route->template = wording_choose(section);
    g_autoptr(GPtrArray) notify = channels_listed(setting_find(section, "notify"), route->template);
    route->notify = arena_keep(loader->arena, g_ptr_array_steal(notify, &route->notify_count));
}

static void load_route(struct section *section, struct route *route)
{
    section->target = route;
    settings_apply(section);
    complete_route(section, route, "");
    check_needs(section, route);
}

static void load_digest(struct section *section, struct digest *digest, struct route *route)
{
    *digest =
        (struct digest){section->name, .timezone = section->loader->local_zone, .route = route};
    section->target = digest;
    settings_apply(section);
    complete_route(section, route, "digest:");
    route->digest = digest;
    route->topic = digest->topic;
    digest->place = route->place;
    for (size_t i = 0; i < route->notify_count; i++) {
        const char *column = route->notify[i]->to_column;
        if (column && (!digest->group_by || g_ascii_strcasecmp(column, digest->group_by) != 0))
            refuse(setting_find(section, "notify"),
                   "names %s, which needs an address from a row; give the channel a fixed address "
                   "in to, or set group_by = %s",
                   route->notify[i]->name, column);
    }
}

void routes_load(struct loader *loader)
{
    const GPtrArray *of_routes = loader->sections[KIND_ROUTE];
    const GPtrArray *of_digests = loader->sections[KIND_DIGEST];
    struct route *routes = ARENA_NEW(loader->arena, struct route, of_routes->len + of_digests->len);
    struct digest *digests = ARENA_NEW(loader->arena, struct digest, of_digests->len);
    for (unsigned i = 0; i < of_routes->len; i++)
        load_route(of_routes->pdata[i], &routes[i]);
    for (unsigned i = 0; i < of_digests->len; i++)
        load_digest(of_digests->pdata[i], &digests[i], &routes[of_routes->len + i]);
    loader->config->routes = routes;
    loader->config->route_count = of_routes->len + of_digests->len;
    loader->config->digests = digests;
    loader->config->digest_count = of_digests->len;
}

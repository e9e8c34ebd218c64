#include "shared.h"

struct pool *engine_pool(const struct engine *engine, const struct channel *channel)
{
    return engine->pools[channel - engine->config->channels];
}

const struct route *engine_find_route(const struct engine *engine, const char *name)
{
    for (size_t i = 0; i < engine->config->route_count; i++)
        if (g_str_equal(engine->config->routes[i].ledger_name, name))
            return &engine->config->routes[i];
    return NULL;
}

bool engine_pause(const struct engine *engine, millis length)
{
    return deadline_sleep(deadline_after(length, engine->stop));
}

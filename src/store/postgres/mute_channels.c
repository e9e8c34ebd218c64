#include "mute_channels.h"

/* A name has no quote or backslash in it. */
char *mute_channels(const struct channel *channel)
{
    if (!channel)
        return NULL;
    GString *array = g_string_new(NULL);
    g_string_printf(array, "{\"%s\"", channel->ledger_name);
    for (; channel; channel = channel->fallback)
        for (const struct channel *const *it = channel->siblings; *it; it++)
            g_string_append_printf(array, ",\"%s\"", (*it)->ledger_name);
    return g_string_free(g_string_append_c(array, '}'), false);
}

/* Input: an alertd.conf. */
#include "../../src/sender/mail/settings.h"

#include "alertd/sender/types.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static struct config *load(const char *text, size_t size, GError **error)
{
    int file = memfd_create("alertd.conf", 0);
    ssize_t written = write(file, text, size);
    g_assert(written == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    struct config *config = config_load(path, channel_types, error);
    close(file);
    return config;
}

static void check_is_whole(const struct config *config)
{
    g_assert(config->postgres.url && config->events.list);
    g_assert(!config->redis.server.host != !config->redis.socket_path);
    for (size_t i = 0; i < config->rule_count; i++)
        g_assert(config->rules[i].query && config->rules[i].interval >= SECOND);
    for (size_t i = 0; i < config->channel_count; i++) {
        const struct channel *channel = &config->channels[i];
        g_assert(config_channel(config, channel->name) == channel);
        g_assert(channel->workers && channel->timezone && !strchr(channel->ledger_name, ':'));
        int addresses = !!channel->to_column + !!channel->fixed_address;
        g_assert(addresses <= 1);
        g_assert(addresses || channel->medium == MEDIUM_DATA || channel->medium == MEDIUM_CHAT);
        g_assert(channel->medium != MEDIUM_EMAIL || smtp_of(channel)->server.port);
        for (const struct channel *next = channel->fallback; next; next = next->fallback)
            g_assert(next != channel && next->medium == channel->medium);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    /* It would open whatever the input names. */
    if (strcasestr(text->str, "_file"))
        return 0;
    g_autoptr(GError) error = NULL;
    OWNED(config) config = load(text->str, text->len, &error);
    g_assert(!config != !error);
    if (config)
        check_is_whole(config);
    else
        g_assert(g_utf8_validate(error->message, -1, NULL));

    if (!memchr(data, '\r', size)) {
        g_string_replace(text, "\n", "\r\n", 0);
        g_autoptr(GError) again = NULL;
        OWNED(config) from_windows = load(text->str, text->len, &again);
        g_assert(!from_windows == !config);
        g_assert_cmpstr(error ? error->message : NULL, ==, again ? again->message : NULL);
    }
    return 0;
}

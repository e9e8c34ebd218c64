#include "alertd/feedback/push.h"

#include "alertd/base/secret.h"
#include "alertd/config/renames.h"
#include "alertd/feedback/record.h"
#include "announce.h"

#include <string.h>

/* The URL is entered at a provider, so a channel's former name goes on working. */
static bool has_secret(const struct channel *channel, const char *secret)
{
    return channel->feedback.secret && secret_equals(secret, channel->feedback.secret);
}

static const struct channel *channel_of(const struct config *config, const char *target)
{
    if (!g_str_has_prefix(target, PUSH_PATH))
        return NULL;
    const char *rest = target + strlen(PUSH_PATH);
    g_autofree char *path = g_uri_unescape_segment(rest, rest + strcspn(rest, "?"), NULL);
    char *secret = path;
    const char *name = strsep(&secret, "/");
    if (!secret)
        return NULL;
    const struct channel *channel = config_channel(config, name);
    if (channel && has_secret(channel, secret))
        return channel;
    /* Providers go on using a URL with a former name, and the ledger may yet tell of more. */
    g_autofree char *former = g_ascii_strdown(name, -1);
    for (channel = config->channels; channel < config->channels + config->channel_count; channel++)
        if (channel->naming->was && has_secret(channel, secret) &&
            (config_awaits_renames(config) ||
             g_strv_contains(channel->naming->former_names, former)))
            return channel;
    return NULL;
}

bool feedback_knows(const struct config *config, const char *target)
{
    return channel_of(config, target) != NULL;
}

static struct push_reply plain(unsigned status, const char *line)
{
    return (struct push_reply){status, "text/plain; charset=utf-8", g_strconcat(line, "\n", NULL)};
}

static struct push_reply refuse(const struct channel *channel, unsigned status, const char *reason)
{
    LOG(LEVEL_WARN, "feedback_refused", TEXT("channel", channel->name), NUMBER("status", status),
        TEXT("reason", reason));
    return plain(status, reason);
}

static struct push_reply acknowledge(const struct report_format *format,
                                     const struct reports *reports)
{
    if (format->reply)
        return (struct push_reply){200, format->reply_type, g_strdup(format->reply)};
    json_auto_t *counts = json_pack("{si si ss*}", "read", (int)reports->list->len, "unreadable",
                                    (int)reports->unreadable, "problem", reports->problem);
    return (struct push_reply){200, "application/json", json_dumps(counts, JSON_COMPACT)};
}

struct push_reply feedback_take_push(const struct config *config, struct ledger *ledger,
                                     const struct push *push)
{
    const struct channel *channel = channel_of(config, push->target);
    const struct report_format *format = channel ? channel->feedback.reports : NULL;
    if (!format)
        return plain(404, "not found");
    if (!g_str_equal(push->method, format->method ? format->method : "POST"))
        return refuse(channel, 405, format->method ? "use GET" : "use POST");
    if (format->is_signed && !format->is_signed(config, channel, push))
        return refuse(channel, 403, "the signature does not fit auth_token and public_url");

    OWNED(reports) reports = reports_new();
    g_autoptr(GError) error = NULL;
    if (!reports_read(reports, format, channel, push, &error))
        return refuse(channel, 400, error->message);
    if (reports->unreadable > 0 && reports->unreadable == reports->items)
        return refuse(channel, 400, reports->problem);
    if (reports->subscribe || reports->is_unsubscribed)
        LOG(LEVEL_WARN, "feedback", TEXT("channel", channel->name), TEXT("kind", "subscription"),
            TEXT("url", reports->subscribe),
            TEXT("detail", reports->is_unsubscribed
                               ? "it has ended, so no more reports come; open this URL to renew it"
                               : "open this URL to confirm it"));
    if (reports->unknown > 0) {
        g_autofree char *reason =
            g_strconcat("an unknown kind of report: ", reports->unknown_kind, NULL);
        LOG(LEVEL_WARN, "feedback_ignored", TEXT("channel", channel->name),
            NUMBER("count", reports->unknown), TEXT("reason", reason));
    }

    unsigned foreign = 0;
    if (!feedback_record(&(struct feedback){config, ledger, channel, WAY_PUSH}, reports, &foreign,
                         &error)) {
        /* The reason is for the operator only. */
        LOG(LEVEL_WARN, "feedback_refused", TEXT("channel", channel->name), NUMBER("status", 503),
            TEXT("reason", error->message));
        return plain(503, "try again later");
    }
    announce_foreign(channel, foreign);
    return acknowledge(format, reports);
}

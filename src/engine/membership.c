#include "membership.h"

#include "alertd/delivery/pool.h"
#include "alertd/store/ledger_opt_outs.h"
#include "alertd/store/ledger_upkeep.h"

static void on_news(void *context, const struct news *news)
{
    struct engine *engine = context;
    struct runtime *runtime = &engine->runtime;
    const struct channel *channel = config_channel_in_ledger(runtime->config, news->name);
    struct origin origin;
    switch (news->kind) {
    case NEWS_CHANNEL:
        pool_beat(runtime_pool(runtime, channel), news->accepted_at, news->retried_at);
        break;
    case NEWS_QUEUE:
        if (origin_find(runtime->config, news->origin, news->accounts, channel, &origin))
            pool_notify_origin(runtime_pool(runtime, channel), &origin);
        break;
    case NEWS_RELEASED:
        timers_wake(engine->timers, config_rule_in_ledger(runtime->config, news->name));
        break;
    case NEWS_EVENTS:
        latch_set(runtime->own_events);
        break;
    }
}

bool membership_beat(struct engine *engine, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    struct heartbeat heartbeat = {runtime->id.text, runtime->is_once, on_news, engine};
    watchdog_expect(runtime->watchdog, HEARTBEAT);
    return ledger_check_format(runtime->ledger, error) &&
           ledger_beat(runtime->ledger, runtime->config, &heartbeat, error);
}

static void log_inheritance(const char *heir, const char *donor, int64_t mutes)
{
    g_autofree char *reason = g_strdup_printf(
        "the channel %s has left the config as %s came, so its mutes (%" G_GINT64_FORMAT
        ") now hold there too; to keep its cooldowns and its switch as well, set was = %s",
        donor, heir, mutes, donor);
    LOG(LEVEL_WARN, "warning", TEXT("reason", reason));
}

/* Only before any thread reads it. */
static bool load_link_key(struct engine *engine, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    return engine->has_begun || ledger_link_key(runtime->ledger, &runtime->link_key, error);
}

bool membership_enrol(struct engine *engine, bool is_new_config, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    /* A migration may take any length of time. */
    watchdog_rest(runtime->watchdog);
    return ledger_migrate(runtime->ledger, error) && load_link_key(engine, error) &&
           ledger_enrol(runtime->ledger, runtime->config, is_new_config, log_inheritance, error);
}

bool membership_join(struct engine *engine, GError **error)
{
    return membership_enrol(engine, !engine->has_begun, error) && membership_beat(engine, error);
}

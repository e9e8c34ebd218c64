#include "membership.h"

#include "alertd/delivery/pool.h"
#include "alertd/store/ledger_opt_outs.h"
#include "alertd/store/ledger_renames.h"
#include "alertd/store/ledger_upkeep.h"

#include <string.h>

#define UPKEEP_EVERY (5 * HEARTBEAT / 2)
#define LEAST_CLOCK_JUMP (2 * SECOND)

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
    case NEWS_BULK:
        latch_set(runtime->bulk_work);
        break;
    case NEWS_SCAN:
        timers_wake(engine->timers, config_rule_in_ledger(runtime->config, news->name));
        break;
    case NEWS_EVENTS:
        latch_set(runtime->own_events);
        break;
    }
}

static bool load_link_key(struct engine *engine, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    struct link_key key;
    if (!ledger_link_key(runtime->ledger, &key, error))
        return false;
    const struct link_key *known = runtime->link_key;
    if (!known || memcmp(key.bytes, known->bytes, sizeof key.bytes) != 0) {
        engine->link_keys = g_slist_prepend(engine->link_keys, g_memdup2(&key, sizeof key));
        runtime->link_key = engine->link_keys->data;
    }
    return true;
}

/* By how much the ledger's clock has been set since the last beat; 0 for a mere delay. */
static millis take_clock_jump(struct engine *engine)
{
    millis offset = ledger_now(engine->runtime.ledger) - clock_now();
    millis jump = engine->clock_offset ? offset - engine->clock_offset : 0;
    engine->clock_offset = offset;
    return ABS(jump) > LEAST_CLOCK_JUMP ? jump : 0;
}

static bool keep_time(struct engine *engine, millis jump, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    const struct config *config = runtime->config;
    millis step;
    /* After a step it may rewrite a whole backlog. */
    watchdog_rest(runtime->watchdog);
    if (!ledger_keep_time(runtime->ledger, jump, pool_longest_lease(config), &step, error))
        return false;
    watchdog_expect(runtime->watchdog, HEARTBEAT);
    if (step)
        LOG(LEVEL_WARN, "clock", TEXT("set", step < 0 ? "back" : "forward"),
            TEXT("by", clock_format_length(ABS(step)).text));
    for (size_t i = 0; jump && i < config->rule_count; i++)
        timers_wake(engine->timers, &config->rules[i]);
    for (size_t i = 0; jump && i < config->channel_count; i++)
        pool_follow_clock(runtime->pools[i]);
    return true;
}

/* Follows what may change unannounced: the clock, the prefix's owner, and the ledger itself. */
static bool keep_up(struct engine *engine, GError **error)
{
    struct prefix *prefix = engine->runtime.prefix;
    millis jump = take_clock_jump(engine);
    if (!jump && clock_now() < engine->upkeep_at)
        return true;
    if (!keep_time(engine, jump, error) || !load_link_key(engine, error) ||
        !prefix_claim(prefix, error))
        return false;
    engine->upkeep_at =
        prefix_standing(prefix).tenure == TENURE_OURS ? clock_now() + UPKEEP_EVERY : 0;
    return true;
}

bool membership_beat(struct engine *engine, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    struct heartbeat heartbeat = {runtime->id.text, runtime->is_once, on_news, engine};
    watchdog_expect(runtime->watchdog, HEARTBEAT);
    return ledger_check_format(runtime->ledger, error) &&
           ledger_beat(runtime->ledger, runtime->config, &heartbeat, error) &&
           keep_up(engine, error);
}

static void log_inheritance(const char *heir, const char *donor, int64_t mutes)
{
    g_autofree char *reason = g_strdup_printf(
        "the channel %s has left the config as %s came, so its mutes (%" G_GINT64_FORMAT
        ") now hold there too; to keep its cooldowns and its switch as well, set was = %s",
        donor, heir, mutes, donor);
    LOG(LEVEL_WARN, "warning", TEXT("reason", reason));
}

bool membership_has_begun(const struct engine *engine)
{
    return engine->has_begun || engine->mode == ENGINE_RELOAD;
}

bool membership_enrol(struct engine *engine, bool is_new_config, GError **error)
{
    struct runtime *runtime = &engine->runtime;
    /* A migration may take any length of time. */
    watchdog_rest(runtime->watchdog);
    engine->upkeep_at = 0;
    /* A new ledger in place of one that has gone would forget every opt-out, and foil a restore. */
    bool may_create = !membership_has_begun(engine);
    return ledger_migrate(runtime->ledger, may_create, error) && load_link_key(engine, error) &&
           ledger_note_renames(runtime->ledger, runtime->config, error) &&
           ledger_enrol(runtime->ledger, runtime->config, is_new_config, log_inheritance, error);
}

bool membership_join(struct engine *engine, GError **error)
{
    return membership_enrol(engine, !engine->has_begun, error) && membership_beat(engine, error);
}

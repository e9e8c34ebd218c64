#include "client.h"

#include "dialer.h"

/* A server or a firewall may be dropping a connection that has been idle for this long. */
#define TRUSTED_IDLE ((millis)900)

struct redis {
    struct dialer dialer;
    struct stream *stream;
    instant last_used;
};

struct redis *redis_new(const struct redis_settings *settings)
{
    struct redis *redis = g_new0(struct redis, 1);
    redis->dialer.settings = settings;
    return redis;
}

void redis_free(struct redis *redis)
{
    g_clear_pointer(&redis->stream, stream_free);
    dialer_clear(&redis->dialer);
    g_free(redis);
}

/* Found out beforehand, since a command that fails on a dead connection cannot be repeated. */
static bool is_alive(const struct redis *redis, struct deadline deadline)
{
    if (!redis->stream || !stream_is_quiet(redis->stream))
        return false;
    instant now = clock_now();
    if (now - redis->last_used < TRUSTED_IDLE)
        return true;
    OWNED(pipeline) ping = pipeline_new();
    pipeline_command(ping, "PING", NULL);
    struct deadline soon = deadline_after(MIN((deadline.at - now) / 2, SECOND), deadline.stop);
    return pipeline_exchange(ping, redis->stream, soon, NULL);
}

bool redis_run(struct redis *redis, struct pipeline *pipeline, struct deadline deadline,
               GError **error)
{
    if (!deadline_check(deadline, error))
        return false;
    if (!is_alive(redis, deadline)) {
        g_clear_pointer(&redis->stream, stream_free);
        redis->stream = dialer_connect(&redis->dialer, deadline, error);
        if (!redis->stream)
            return false;
    }
    bool succeeded = pipeline_exchange(pipeline, redis->stream, deadline, error);
    redis->last_used = clock_now();
    /* Most refusals, READONLY above all, may mean that the master is now elsewhere. */
    bool is_only_full = pipeline_is_answered(pipeline) && pipeline_was_refused(pipeline, "OOM");
    if (!succeeded && !is_only_full)
        g_clear_pointer(&redis->stream, stream_free);
    return succeeded;
}

enum push_result redis_push(struct redis *redis, const char *list, const char *text,
                            struct deadline deadline, GError **error)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline->needs_grace = true;
    pipeline_command(pipeline, "LPUSH", list, text, NULL);
    if (redis_run(redis, pipeline, deadline, error))
        return PUSH_DONE;
    return pipeline->was_sent && !pipeline->refusal ? PUSH_UNKNOWN : PUSH_FAILED;
}

bool redis_check(const struct redis_settings *settings, struct deadline deadline, GError **error)
{
    OWNED(redis) redis = redis_new(settings);
    redis->stream = dialer_connect(&redis->dialer, deadline, error);
    return redis->stream && dialer_vet(redis->stream, deadline, error);
}

/* Opens the queue, pushes to it, and takes batches from it. */
#include "event_keys.h"

#define POLL_INTERVAL ((millis)500)
#define ABANDONED_AFTER (10 * SECOND)
#define PLACE_MAX_BYTES 100

/* Returns the batch's name and then its events, or nothing. KEYS[3], if given, counts them. */
static const char take_script[] =
    "local list, open, stem, name = KEYS[1], KEYS[2], ARGV[1], ARGV[2]\n"
    "local patience, most_events = ARGV[3] + 0, ARGV[4] + 0\n"
    "local room, cut = ARGV[5] + 0, ARGV[6] + 0\n" LUA_NOW "local due = now - patience\n"
    "local abandoned = redis.call('ZRANGEBYSCORE', open, '-inf', due, 'LIMIT', 0, 1)[1]\n"
    "local waiting = abandoned and 0 or redis.call('LLEN', list)\n"
    "if not abandoned and waiting == 0 then return {} end\n"
    "redis.call('DEL', stem .. name)\n"
    "name = abandoned or name\n"
    "redis.call('ZADD', open, now, name)\n"
    "local batch = {name}\n"
    "if abandoned then\n"
    "  for i, event in ipairs(redis.call('LRANGE', stem .. name, 0, -1)) do\n"
    "    batch[i + 1] = event:sub(1, cut)\n"
    "  end\n"
    "  if #batch == 1 then redis.call('ZREM', open, name) end\n"
    "end\n"
    "for i = 1, math.min(waiting, most_events) do\n"
    "  local event = redis.call('LMOVE', list, stem .. name, 'RIGHT', 'RIGHT')\n"
    "  batch[i + 1] = event:sub(1, cut)\n"
    "  room = room - #event\n"
    "  if room <= 0 then break end\n"
    "end\n"
    "if KEYS[3] and not abandoned then\n"
    "  redis.call('SET', KEYS[3], (redis.call('GET', KEYS[3]) or 0) + #batch - 1, 'EX', 3600)\n"
    "end\n"
    "return batch\n";

static const char renew_script[] = LUA_NOW "redis.call('ZADD', KEYS[1], 'XX', now, ARGV[1])\n";

struct event_queue *event_queue_new(struct prefix *prefix, const char *list,
                                    const struct latch *stop)
{
    const struct redis_settings *settings = prefix_settings(prefix);
    struct event_queue *queue = g_new(struct event_queue, 1);
    *queue = (struct event_queue){
        .prefix = prefix,
        .redis = redis_new(settings),
        .stop = stop,
        .list = g_strdup(list),
        .dead_list = g_strconcat(settings->prefix, ":events:dead", NULL),
        .postponed_list = g_strconcat(settings->prefix, ":events:postponed", NULL),
        .open_batches = g_strconcat(settings->prefix, ":events:batches", NULL),
        .batch_stem = g_strconcat(settings->prefix, ":events:batch:", NULL),
        .taken = g_strconcat(settings->prefix, ":events:taken", NULL),
    };
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    redis_free(queue->redis);
    g_free(queue->list);
    g_free(queue->dead_list);
    g_free(queue->postponed_list);
    g_free(queue->open_batches);
    g_free(queue->batch_stem);
    g_free(queue->taken);
    g_free(queue);
}

bool event_queue_run(struct event_queue *queue, struct pipeline *pipeline, GError **error)
{
    return redis_run(queue->redis, pipeline, deadline_after(QUEUE_TIMEOUT, queue->stop), error);
}

bool event_queue_push(struct event_queue *queue, const char *text, GError **error)
{
    enum push_result result = redis_push(queue->redis, queue->list, text,
                                         deadline_after(QUEUE_TIMEOUT, queue->stop), error);
    if (result == PUSH_UNKNOWN)
        g_prefix_error(error, "the event may or may not be queued: ");
    return result == PUSH_DONE;
}

bool event_queue_require_prefix(struct event_queue *queue, GError **error)
{
    if (prefix_standing(queue->prefix).tenure == TENURE_OURS)
        return true;
    /* If Redis is down, that is the better reason. */
    OWNED(pipeline) ping = pipeline_new();
    pipeline_command(ping, "PING", NULL);
    return event_queue_run(queue, ping, error) && prefix_require(queue->prefix, error);
}

static struct event_batch *take_now(struct event_queue *queue, bool is_fresh, GError **error)
{
    if (!event_queue_require_prefix(queue, error))
        return NULL;
    g_autofree char *name = event_batch_new_name(is_fresh);
    OWNED(pipeline) pipeline = pipeline_new();
    /* Without the grace, a reload under load would leave a batch waiting as abandoned. */
    pipeline->needs_grace = true;
    if (is_fresh)
        pipeline_command(pipeline, "EVAL", take_script, "3", queue->list, queue->open_batches,
                         queue->taken, queue->batch_stem, name, NULL);
    else
        pipeline_command(pipeline, "EVAL", take_script, "2", queue->postponed_list,
                         queue->open_batches, queue->batch_stem, name, NULL);
    pipeline_add_number(pipeline, ABANDONED_AFTER);
    pipeline_add_number(pipeline, BATCH_MAX_EVENTS);
    pipeline_add_number(pipeline, BATCH_FULL_BYTES);
    pipeline_add_number(pipeline, PLACE_MAX_BYTES + DOCUMENT_MAX_BYTES);
    if (!event_queue_run(queue, pipeline, error))
        return NULL;
    return event_batch_from_reply(pipeline_reply(pipeline, 0), name);
}

/* Moving the oldest event onto its own place blocks until there is one, and changes nothing. */
static void await_event(struct event_queue *queue, millis wait)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "BLMOVE", queue->list, queue->list, "RIGHT", "RIGHT", NULL);
    pipeline_take_word(pipeline,
                       g_strdup_printf("%d.%03d", (int)(wait / SECOND), (int)(wait % SECOND)));
    /* A full Redis refuses BLMOVE. Any worse failure shows in the take that follows. */
    if (!redis_run(queue->redis, pipeline, deadline_after(wait + QUEUE_TIMEOUT, queue->stop), NULL))
        deadline_sleep(deadline_after(POLL_INTERVAL, queue->stop));
}

struct event_batch *event_queue_take(struct event_queue *queue, millis wait, GError **error)
{
    struct event_batch *batch = take_now(queue, true, error);
    if (!batch || batch->count > 0 || wait == 0)
        return batch;
    event_batch_free(batch);
    await_event(queue, wait);
    return take_now(queue, true, error);
}

struct event_batch *event_queue_take_postponed(struct event_queue *queue, GError **error)
{
    return take_now(queue, false, error);
}

bool event_queue_renew(struct event_queue *queue, const char *batch_name, GError **error)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", renew_script, "1", queue->open_batches, batch_name, NULL);
    return event_queue_run(queue, pipeline, error);
}

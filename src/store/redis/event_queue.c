/* A full Redis refuses a script's first write if it could take memory, but never a later one.
 * So both scripts begin with a deletion: draining the queue is what frees the memory. */
#include "alertd/store/event_queue.h"

#include "alertd/core/document.h"
#include "client.h"
#include "dead_entry.h"

#include <string.h>

#define TIMEOUT (5 * SECOND)
#define IDLE_WAIT (3 * SECOND)
#define POLL_INTERVAL ((millis)500)
#define ABANDONED_AFTER (10 * SECOND)
#define BATCH_MAX_EVENTS 500
#define BATCH_FULL_BYTES (1 << 20)
#define DEAD_MAX_ENTRIES 10000
#define DEAD_MAX_BYTES (32 << 20)
/* A postponed event is kept as its place, a space and its text. This starts a batch of such. */
#define POSTPONED "postponed-"
#define PLACE_MAX_BYTES 100

/* Returns the batch's name and then its events, or nothing. */
static const char take_script[] =
    "local list, open, stem, name = KEYS[1], KEYS[2], ARGV[1], ARGV[2]\n"
    "local patience, most_events, room, cut = ARGV[3] + 0, ARGV[4] + 0, ARGV[5] + 0, ARGV[6] + 0\n"
    "local clock = redis.call('TIME')\n"
    "local now = clock[1] * 1000 + math.floor(clock[2] / 1000)\n"
    "local due = now - patience\n"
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
    "return batch\n";

/* From ARGV[5] come the entries for the dead list, and then the postponed events. Redis undoes
 * nothing when a script fails, so the batch is dropped last. */
static const char finish_script[] =
    "local open, batch, dead, postponed, name = KEYS[1], KEYS[2], KEYS[3], KEYS[4], ARGV[1]\n"
    "local most_entries, most_bytes, deaths = ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0\n"
    "if not redis.call('ZSCORE', open, name) then return end\n"
    "redis.call('LTRIM', dead, 0, most_entries - deaths - 1)\n"
    "if deaths > 0 then redis.call('LPUSH', dead, unpack(ARGV, 5, 4 + deaths)) end\n"
    "if #ARGV > 4 + deaths then redis.call('LPUSH', postponed, unpack(ARGV, 5 + deaths)) end\n"
    "redis.call('DEL', batch)\n"
    "redis.call('ZREM', open, name)\n"
    "while deaths > 0 and (redis.call('MEMORY', 'USAGE', dead, 'SAMPLES', 0) or 0) > most_bytes\n"
    "do redis.call('LTRIM', dead, 0, -2 - math.floor(redis.call('LLEN', dead) / 10)) end\n";

struct event_queue {
    struct redis *redis;
    const struct latch *stop;
    char *list, *dead_list, *postponed_list;
    char *open_batches; /* a sorted set: when each unfinished batch was last handed out */
    char *batch_stem;   /* with a batch's name, the list of its events */
};

void event_batch_free(struct event_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        g_free(batch->events[i].text);
        g_free(batch->events[i].dead_reason);
        g_free(batch->events[i].place);
    }
    g_free(batch->events);
    g_free(batch->name);
    g_free(batch);
}

struct event_queue *event_queue_new(const struct redis_settings *settings, const char *list,
                                    const struct latch *stop)
{
    struct event_queue *queue = g_new(struct event_queue, 1);
    *queue = (struct event_queue){
        .redis = redis_new(settings),
        .stop = stop,
        .list = g_strdup(list),
        .dead_list = g_strconcat(settings->prefix, ":events:dead", NULL),
        .postponed_list = g_strconcat(settings->prefix, ":events:postponed", NULL),
        .open_batches = g_strconcat(settings->prefix, ":events:batches", NULL),
        .batch_stem = g_strconcat(settings->prefix, ":events:batch:", NULL),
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
    g_free(queue);
}

bool event_queue_push(struct event_queue *queue, const char *text, GError **error)
{
    enum push_result result =
        redis_push(queue->redis, queue->list, text, deadline_after(TIMEOUT, queue->stop), error);
    if (result == PUSH_UNKNOWN)
        g_prefix_error(error, "the event may or may not be queued: ");
    return result == PUSH_DONE;
}

static struct queued_event event_from(const redisReply *entry, const struct event_batch *batch)
{
    const char *space =
        g_str_has_prefix(batch->name, POSTPONED) ? memchr(entry->str, ' ', entry->len) : NULL;
    size_t start = space ? (size_t)(space - entry->str) + 1 : 0;
    return (struct queued_event){
        .text = g_memdup2(entry->str + start, entry->len - start + 1),
        .length = entry->len - start,
        .place = space ? g_strndup(entry->str, start - 1)
                       : g_strdup_printf("batch:%s:%zu", batch->name, batch->count),
    };
}

static struct event_batch *batch_from(const redisReply *reply, const char *name_if_empty)
{
    const char *name = reply_string_at(reply, 0);
    struct event_batch *batch = g_new0(struct event_batch, 1);
    batch->name = g_strdup(name ? name : name_if_empty);
    batch->events = g_new0(struct queued_event, reply->elements);
    for (; reply_string_at(reply, batch->count + 1); batch->count++)
        batch->events[batch->count] = event_from(reply->element[batch->count + 1], batch);
    return batch;
}

static struct event_batch *take_now(struct event_queue *queue, const char *list, GError **error)
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *name = g_strconcat(list == queue->postponed_list ? POSTPONED : "", uuid, NULL);
    OWNED(pipeline) pipeline = pipeline_new();
    /* Or else a reload under load would leave a batch to wait until it counts as abandoned. */
    pipeline->needs_grace = true;
    pipeline_command(pipeline, "EVAL", take_script, "2", list, queue->open_batches,
                     queue->batch_stem, name, NULL);
    pipeline_add_number(pipeline, ABANDONED_AFTER);
    pipeline_add_number(pipeline, BATCH_MAX_EVENTS);
    pipeline_add_number(pipeline, BATCH_FULL_BYTES);
    pipeline_add_number(pipeline, PLACE_MAX_BYTES + DOCUMENT_MAX_BYTES);
    if (!redis_run(queue->redis, pipeline, deadline_after(TIMEOUT, queue->stop), error))
        return NULL;
    return batch_from(pipeline_reply(pipeline, 0), name);
}

/* Moving the oldest event onto its own place blocks until there is one, and changes nothing. */
static void await_event(struct event_queue *queue, const char *list)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "BLMOVE", list, list, "RIGHT", "RIGHT", NULL);
    pipeline_add_number(pipeline, IDLE_WAIT / SECOND);
    /* A full Redis refuses BLMOVE. Any worse failure shows in the take that follows. */
    if (!redis_run(queue->redis, pipeline, deadline_after(IDLE_WAIT + TIMEOUT, queue->stop), NULL))
        deadline_sleep(deadline_after(POLL_INTERVAL, queue->stop));
}

static struct event_batch *take(struct event_queue *queue, const char *list, GError **error)
{
    struct event_batch *batch = take_now(queue, list, error);
    if (!batch || batch->count > 0)
        return batch;
    event_batch_free(batch);
    await_event(queue, list);
    return take_now(queue, list, error);
}

struct event_batch *event_queue_take(struct event_queue *queue, GError **error)
{
    return take(queue, queue->list, error);
}

struct event_batch *event_queue_take_postponed(struct event_queue *queue, GError **error)
{
    return take(queue, queue->postponed_list, error);
}

static void add_leftovers(struct pipeline *pipeline, const struct event_batch *batch)
{
    const struct queued_event *end = batch->events + batch->count;
    int64_t deaths = 0;
    for (const struct queued_event *event = batch->events; event < end; event++)
        deaths += event->dead_reason != NULL;
    pipeline_add_number(pipeline, deaths);
    for (const struct queued_event *event = batch->events; event < end; event++)
        if (event->dead_reason)
            pipeline_take_word(pipeline, dead_entry_format(event, clock_wall()));
    for (const struct queued_event *event = batch->events; event < end; event++)
        if (event->is_postponed)
            pipeline_take_word(pipeline, g_strconcat(event->place, " ", event->text, NULL));
}

bool event_queue_finish(struct event_queue *queue, const struct event_batch *batch, GError **error)
{
    if (batch->count == 0)
        return true;
    g_autofree char *batch_list = g_strconcat(queue->batch_stem, batch->name, NULL);
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", finish_script, "4", queue->open_batches, batch_list,
                     queue->dead_list, queue->postponed_list, batch->name, NULL);
    pipeline_add_number(pipeline, DEAD_MAX_ENTRIES);
    pipeline_add_number(pipeline, DEAD_MAX_BYTES);
    add_leftovers(pipeline, batch);
    /* The work is done, so even at shutdown it is worth a moment to spare a replay. */
    struct deadline deadline = latch_is_set(queue->stop) ? deadline_after(PIPELINE_GRACE, NULL)
                                                         : deadline_after(TIMEOUT, queue->stop);
    pipeline->needs_grace = true;
    return redis_run(queue->redis, pipeline, deadline, error);
}

bool event_queue_count(struct event_queue *queue, struct event_counts *counts, GError **error)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "LLEN", queue->list, NULL);
    pipeline_command(pipeline, "LLEN", queue->postponed_list, NULL);
    pipeline_command(pipeline, "LLEN", queue->dead_list, NULL);
    if (!redis_run(queue->redis, pipeline, deadline_after(TIMEOUT, queue->stop), error))
        return false;
    counts->waiting = pipeline_reply(pipeline, 0)->integer + pipeline_reply(pipeline, 1)->integer;
    counts->dead = pipeline_reply(pipeline, 2)->integer;
    return true;
}

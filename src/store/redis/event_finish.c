/* Ends a batch, and puts what is left of it on the lists where it belongs. */
#include "dead_entry.h"
#include "event_keys.h"

#define DEAD_MAX_ENTRIES 10000
#define DEAD_MAX_BYTES (32 << 20)

/* From ARGV[5] come runs of entries, each after its length: those for the dead list, the postponed
 * ones, and each part's, after its name. Redis undoes nothing when a script fails, so the batch is
 * dropped last. */
static const char finish_script[] =
    "local open, dead, postponed, stem, name = KEYS[1], KEYS[2], KEYS[3], ARGV[1], ARGV[2]\n"
    "local most_entries, most_bytes, deaths, at = ARGV[3] + 0, ARGV[4] + 0, ARGV[5] + 0, 5\n"
    "local function push_run(list)\n"
    "  local last = at + ARGV[at]\n"
    "  if last > at then redis.call('LPUSH', list, unpack(ARGV, at + 1, last)) end\n"
    "  at = last + 1\n"
    "end\n" LUA_NOW "if not redis.call('ZSCORE', open, name) then return end\n"
    "redis.call('LTRIM', dead, 0, most_entries - deaths - 1)\n"
    "push_run(dead)\n"
    "push_run(postponed)\n"
    "while ARGV[at] do\n"
    "  local part = ARGV[at]\n"
    "  at = at + 1\n"
    "  redis.call('ZADD', open, now, part)\n"
    "  push_run(stem .. part)\n"
    "end\n"
    "redis.call('DEL', stem .. name)\n"
    "redis.call('ZREM', open, name)\n"
    "while deaths > 0 and (redis.call('MEMORY', 'USAGE', dead, 'SAMPLES', 0) or 0) > most_bytes\n"
    "do redis.call('LTRIM', dead, 0, -2 - math.floor(redis.call('LLEN', dead) / 10)) end\n";

static void add_placed(struct pipeline *pipeline, const struct queued_event *event)
{
    pipeline_take_word(pipeline, g_strconcat(event->place, " ", event->text, NULL));
}

static void add_leftovers(struct pipeline *pipeline, const struct event_batch *batch)
{
    const struct queued_event *end = batch->events + batch->count;
    int64_t deaths = 0, postponements = 0;
    for (const struct queued_event *event = batch->events; event < end; event++) {
        deaths += event->dead_reason != NULL;
        postponements += event->is_postponed;
    }
    pipeline_add_number(pipeline, deaths);
    for (const struct queued_event *event = batch->events; event < end; event++)
        if (event->dead_reason)
            pipeline_take_word(pipeline, dead_entry_format(event, clock_wall()));
    pipeline_add_number(pipeline, postponements);
    for (const struct queued_event *event = batch->events; event < end; event++)
        if (event->is_postponed)
            add_placed(pipeline, event);
}

/* A batch's list has the oldest event first, so the newest is pushed first. */
static void add_part(struct pipeline *pipeline, const struct event_batch *part)
{
    pipeline_take_word(pipeline, g_strdup(part->name));
    pipeline_add_number(pipeline, (int64_t)part->count);
    for (size_t i = part->count; i > 0; i--)
        add_placed(pipeline, &part->events[i - 1]);
}

bool event_queue_finish(struct event_queue *queue, const struct event_batch *batch,
                        const GPtrArray *parts, GError **error)
{
    if (batch->count == 0)
        return true;
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", finish_script, "3", queue->open_batches, queue->dead_list,
                     queue->postponed_list, queue->batch_stem, batch->name, NULL);
    pipeline_add_number(pipeline, DEAD_MAX_ENTRIES);
    pipeline_add_number(pipeline, DEAD_MAX_BYTES);
    add_leftovers(pipeline, batch);
    for (guint i = 0; parts && i < parts->len; i++)
        add_part(pipeline, parts->pdata[i]);
    /* The work is done, so even at shutdown it is worth a moment to spare a replay. */
    struct deadline deadline = latch_is_set(queue->stop)
                                   ? deadline_after(PIPELINE_GRACE, NULL)
                                   : deadline_after(QUEUE_TIMEOUT, queue->stop);
    pipeline->needs_grace = true;
    return redis_run(queue->redis, pipeline, deadline, error);
}

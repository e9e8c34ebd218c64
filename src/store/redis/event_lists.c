/* Counts and searches the event queue's lists, without taking events from them. */
#include "dead_entry.h"
#include "event_keys.h"

#include <string.h>

/* Above the size of any entry that can hold an event: a dead one spends up to 8 bytes on a byte. */
#define ENTRY_MAX_BYTES (9 * DOCUMENT_MAX_BYTES)

static const char count_script[] =
    "local in_batches = 0\n"
    "for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[4], '-inf', '+inf')) do\n"
    "  in_batches = in_batches + redis.call('LLEN', ARGV[1] .. name)\n"
    "end\n"
    "return {redis.call('LLEN', KEYS[1]), redis.call('LLEN', KEYS[2]), in_batches,\n"
    "        redis.call('LLEN', KEYS[3]), (redis.call('GET', KEYS[5]) or 0) + 0}\n";

/* The entries from an index on, until they fill a batch. */
static const char page_script[] =
    "local first, most, room, cut = ARGV[1] + 0, ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0\n"
    "local page = {}\n"
    "while #page < most and room > 0 do\n"
    "  local run = redis.call('LRANGE', KEYS[1], first + #page, first + #page + 19)\n"
    "  if #run == 0 then break end\n"
    "  for _, entry in ipairs(run) do\n"
    "    if room > 0 then page[#page + 1] = entry:sub(1, cut) end\n"
    "    room = room - #entry\n"
    "  end\n"
    "end\n"
    "return page\n";

bool event_queue_count(struct event_queue *queue, struct event_counts *counts, GError **error)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", count_script, "5", queue->list, queue->postponed_list,
                     queue->dead_list, queue->open_batches, queue->taken, queue->batch_stem, NULL);
    if (!event_queue_run(queue, pipeline, error))
        return false;
    int64_t *fields[] = {&counts->fresh, &counts->postponed, &counts->in_batches, &counts->dead,
                         &counts->taken};
    const redisReply *reply = pipeline_reply(pipeline, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = i < reply->elements ? reply->element[i]->integer : 0;
    counts->waiting = counts->fresh + counts->postponed + counts->in_batches;
    return true;
}

struct search {
    struct event_queue *queue;
    bool (*matches)(const char *text, size_t length, void *context);
    void *context;
    int64_t removed;
};

static bool entry_matches(const struct search *search, const char *list, const redisReply *entry)
{
    if (list == search->queue->dead_list) {
        g_autofree char *text = dead_entry_event(entry->str, entry->len);
        return text && search->matches(text, strlen(text), search->context);
    }
    const char *space = list == search->queue->postponed_list ? strchr(entry->str, ' ') : NULL;
    size_t start = space ? (size_t)(space - entry->str) + 1 : 0;
    return search->matches(entry->str + start, entry->len - start, search->context);
}

/* Reads from the newest end, so that neither pushes nor takes meanwhile can hide an entry. */
static bool forget_in(struct search *search, const char *list, GError **error)
{
    for (int64_t next = 0;;) {
        OWNED(pipeline) reading = pipeline_new();
        pipeline_command(reading, "EVAL", page_script, "1", list, NULL);
        pipeline_add_number(reading, next);
        pipeline_add_number(reading, BATCH_MAX_EVENTS);
        pipeline_add_number(reading, BATCH_FULL_BYTES);
        pipeline_add_number(reading, ENTRY_MAX_BYTES);
        if (!event_queue_run(search->queue, reading, error))
            return false;
        const redisReply *page = pipeline_reply(reading, 0);
        if (page->elements == 0)
            return true;

        OWNED(pipeline) removal = pipeline_new();
        for (size_t i = 0; reply_string_at(page, i); i++)
            if (entry_matches(search, list, page->element[i]))
                pipeline_command(removal, "LREM", list, "1", page->element[i]->str, NULL);
        if (removal->commands->len > 0 && !event_queue_run(search->queue, removal, error))
            return false;
        next += (int64_t)page->elements;
        for (size_t i = 0; i < removal->commands->len; i++) {
            search->removed += pipeline_reply(removal, i)->integer;
            next -= pipeline_reply(removal, i)->integer;
        }
    }
}

bool event_queue_forget(struct event_queue *queue,
                        bool (*matches)(const char *text, size_t length, void *context),
                        void *context, int64_t *removed, GError **error)
{
    /* In the order in which events move. */
    struct search search = {queue, matches, context, 0};
    bool is_done = event_queue_require_prefix(queue, error) &&
                   forget_in(&search, queue->list, error) &&
                   forget_in(&search, queue->postponed_list, error) &&
                   forget_in(&search, queue->dead_list, error);
    *removed += search.removed;
    return is_done;
}

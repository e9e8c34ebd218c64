/* A batch of events in memory. */
#include "event_keys.h"

#include <string.h>

/* An event that has left its first batch is stored as its place, a space and its text. The name of
 * a batch of such events starts with this. */
#define POSTPONED "postponed-"

char *event_batch_new_name(bool is_fresh)
{
    g_autofree char *uuid = g_uuid_string_random();
    return g_strconcat(is_fresh ? "" : POSTPONED, uuid, NULL);
}

static struct event_batch *batch_new(const char *name, size_t room)
{
    struct event_batch *batch = g_new0(struct event_batch, 1);
    batch->name = g_strdup(name);
    batch->events = g_new0(struct queued_event, room);
    return batch;
}

struct event_batch *event_batch_new_part(const struct event_batch *batch)
{
    g_autofree char *name = event_batch_new_name(false);
    return batch_new(name, batch->count);
}

void event_batch_add_copy(struct event_batch *part, const struct queued_event *event)
{
    part->events[part->count++] = (struct queued_event){
        .text = g_memdup2(event->text, event->length + 1),
        .length = event->length,
        .place = g_strdup(event->place),
    };
}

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

struct event_batch *event_batch_from_reply(const redisReply *reply, const char *name_if_empty)
{
    const char *name = reply_string_at(reply, 0);
    struct event_batch *batch = batch_new(name ? name : name_if_empty, reply->elements);
    for (; reply_string_at(reply, batch->count + 1); batch->count++)
        batch->events[batch->count] = event_from(reply->element[batch->count + 1], batch);
    return batch;
}

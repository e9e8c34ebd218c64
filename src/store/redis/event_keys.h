/* What the files of the event queue share. A queue is for one thread.
 *
 * A full Redis refuses a script's first write if it could take memory, but never a later one.
 * So taking and finishing begin with a deletion: draining the queue is what frees the memory. */
#pragma once

#include "alertd/core/document.h"
#include "alertd/store/event_queue.h"
#include "client.h"

#define QUEUE_TIMEOUT (5 * SECOND)
#define BATCH_MAX_EVENTS 500
#define BATCH_FULL_BYTES (1 << 20)

struct event_queue {
    struct prefix *prefix;
    struct redis *redis;
    const struct latch *stop;
    char *list, *dead_list, *postponed_list;
    char *open_batches; /* a sorted set: when each unfinished batch was last handed out */
    char *batch_stem;   /* with a batch's name, the list of its events */
    char *taken;        /* counts the events taken from `list` */
};

bool event_queue_run(struct event_queue *queue, struct pipeline *pipeline, GError **error);
/* Before any event is taken or removed. */
bool event_queue_require_prefix(struct event_queue *queue, GError **error);

/* The caller frees the results. A fresh batch has events that were in no batch before. */
char *event_batch_new_name(bool is_fresh);
/* `reply` has the batch's name and then its events, or nothing. */
struct event_batch *event_batch_from_reply(const redisReply *reply, const char *name_if_empty);

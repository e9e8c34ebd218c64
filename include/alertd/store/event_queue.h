/* The Redis list that applications push events to.
 *
 * Events move atomically to a named batch in Redis and stay there until it is finished, so a
 * crash loses none. A batch left unfinished for 10 s goes to whoever asks next, with the same
 * places: the ledger tells a replay by them. A postponed event keeps its place too.
 * Never logs. One thread at a time; borrows the settings and `stop`. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"

struct queued_event {
    char *text; /* ends in NUL; an oversized one is cut just past DOCUMENT_MAX_BYTES */
    size_t length;
    char *dead_reason; /* set by the caller to send it to the dead list; the batch frees it */
    bool is_postponed; /* set by the caller to get it again from event_queue_take_postponed() */
    char *place;       /* never another event's, and the same each time that it is handed out */
};

struct event_batch {
    char *name;                  /* never used for another batch */
    struct queued_event *events; /* oldest first */
    size_t count;
};

void event_batch_free(struct event_batch *batch);
DEFINE_OWNED(event_batch)

struct event_queue;

struct event_queue *event_queue_new(const struct redis_settings *settings, const char *list,
                                    const struct latch *stop);
void event_queue_free(struct event_queue *queue);
DEFINE_OWNED(event_queue)

bool event_queue_push(struct event_queue *queue, const char *text, GError **error);

/* Waits a few seconds at most for events; the batch may be empty. NULL on failure. */
struct event_batch *event_queue_take(struct event_queue *queue, GError **error);
/* The same, from the postponed events. */
struct event_batch *event_queue_take_postponed(struct event_queue *queue, GError **error);

/* Drops the batch and files its dead and postponed events, atomically and at most once. */
bool event_queue_finish(struct event_queue *queue, const struct event_batch *batch, GError **error);

struct event_counts {
    int64_t waiting; /* the postponed ones too */
    int64_t dead;
};

bool event_queue_count(struct event_queue *queue, struct event_counts *counts, GError **error);

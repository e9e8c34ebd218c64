/* The Redis list that applications push events to.
 *
 * Events move atomically to a named batch in Redis and stay there until it is finished, so a
 * crash loses none. A batch left unfinished for 10 s goes to whoever asks next, with the same
 * places: the ledger tells a replay by them. A postponed event keeps its place too.
 * Never logs. One thread at a time; borrows `prefix` and `stop`. It takes and removes events only
 * while the prefix is ours. */
#pragma once

#include "alertd/store/prefix.h"

struct queued_event {
    char *text; /* ends in NUL; an oversized one is cut just past DOCUMENT_MAX_BYTES */
    size_t length;
    char *dead_reason; /* set by the caller to send it to the dead list; the batch frees it */
    bool is_postponed; /* set by the caller to get it again from event_queue_take_postponed() */
    char *place;       /* its key if it has no id: unique, and kept when it is handed out again */
};

struct event_batch {
    char *name;                  /* never used for another batch */
    struct queued_event *events; /* oldest first */
    size_t count;
};

void event_batch_free(struct event_batch *batch);
DEFINE_OWNED(event_batch)

/* An empty batch with room for some of the events of `batch`. It exists in Redis once it is passed
 * to event_queue_finish() as one of the `parts`, and must then be finished by itself. */
struct event_batch *event_batch_new_part(const struct event_batch *batch);
void event_batch_add_copy(struct event_batch *part, const struct queued_event *event);

struct event_queue;

struct event_queue *event_queue_new(struct prefix *prefix, const char *list,
                                    const struct latch *stop);
void event_queue_free(struct event_queue *queue);
DEFINE_OWNED(event_queue)

bool event_queue_push(struct event_queue *queue, const char *text, GError **error);

/* Waits for events up to `wait`, which may be 0; the batch may be empty. NULL on failure. */
struct event_batch *event_queue_take(struct event_queue *queue, millis wait, GError **error);
/* The same from the postponed events, without waiting. */
struct event_batch *event_queue_take_postponed(struct event_queue *queue, GError **error);

/* Keeps an unfinished batch from other daemons for another 10 s. */
bool event_queue_renew(struct event_queue *queue, const char *batch_name, GError **error);

/* Drops the batch and files its dead events, its postponed ones and its parts, atomically and at
 * most once. `parts` may be NULL. */
bool event_queue_finish(struct event_queue *queue, const struct event_batch *batch,
                        const GPtrArray *parts, GError **error);

struct event_counts {
    int64_t fresh, postponed, in_batches;
    int64_t waiting; /* those three together */
    int64_t dead;
    int64_t taken; /* fresh ones, by all daemons; starts over after an hour without any */
};

/* Writes nothing. */
bool event_queue_count(struct event_queue *queue, struct event_counts *counts, GError **error);

/* Removes the dead, postponed and fresh events whose text `matches`, and adds their number to
 * `*removed`. One that a daemon is handling at the time stays. */
bool event_queue_forget(struct event_queue *queue,
                        bool (*matches)(const char *text, size_t length, void *context),
                        void *context, int64_t *removed, GError **error);

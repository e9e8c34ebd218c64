/* Threads that do one kind of work, and exist only while there is some. A crew borrows its owner's
 * lock, which every call needs but crew_new() and crew_free(). */
#pragma once

#include "alertd/base/thread.h"

/* From a step that did some work. */
#define CREW_AGAIN ((instant)(-1))

struct trade {
    const char *name; /* of the threads */
    /* Does one piece of work, with the lock, which it may let go of meanwhile. Returns CREW_AGAIN,
     * or when time alone could bring more. `*tool` is the thread's own, and NULL at first. */
    instant (*step)(void *owner, void **tool);
    void (*free_tool)(void *tool);
    millis linger; /* a thread ends once it has had no work for this long, and expects none */
};

struct crew;

struct crew *crew_new(struct trade trade, void *owner, pthread_mutex_t *lock);
/* After crew_join(), if it was ever woken. */
void crew_free(struct crew *crew);

/* Has at least `count` threads, busy ones included, and wakes as many of those that wait. */
void crew_wake(struct crew *crew, unsigned count);
/* Returns once every thread has run out of work and ended. No more start after that. */
void crew_join(struct crew *crew);

/* Waits that end at a deadline or at shutdown. Safe on any thread. */
#pragma once

#include "alertd/base/clock.h"
#include "alertd/base/error.h"
#include "alertd/base/owned.h"

/* A flag that poll() can wait for. */
struct latch;

struct latch *latch_new(void);
void latch_free(struct latch *latch);
DEFINE_OWNED(latch)

void latch_set(struct latch *latch);
void latch_clear(struct latch *latch);
bool latch_is_set(const struct latch *latch);
/* Readable while the latch is set; -1, which poll() ignores, for NULL. */
int latch_fd(const struct latch *latch);

struct deadline {
    instant at;
    const struct latch *stop; /* borrowed; may be NULL */
};

struct deadline deadline_after(millis length, const struct latch *stop);
/* Fails with ERROR_STOPPED, or with ERROR_UNREACHABLE once the time is up. */
bool deadline_check(struct deadline deadline, GError **error);
/* Waits for poll() `events` on `fd`; fails as deadline_check() does. */
bool deadline_wait(struct deadline deadline, int fd, short events, GError **error);
/* Sleeps until the deadline. False if it was stopped. */
bool deadline_sleep(struct deadline deadline);

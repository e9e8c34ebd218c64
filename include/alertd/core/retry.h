/* What follows an attempt. Pure. */
#pragma once

#include "alertd/base/clock.h"
#include "alertd/core/outcome.h"

#include <stdbool.h>

enum on_unknown {
    ON_UNKNOWN_RESEND,
    ON_UNKNOWN_SKIP,
};

struct retry_policy {
    unsigned retries;
    millis retry_delay;
    millis retry_every;
    millis give_up_after; /* FOREVER for `never` */
    enum on_unknown on_unknown;
};

enum status {
    STATUS_UNCHANGED, /* the delivery goes back to the queue as it came */
    STATUS_SENT,
    STATUS_RETRY,
    STATUS_FAILED,
    STATUS_UNKNOWN,
    STATUS_EXPIRED,
    STATUS_CANCELLED,
    STATUS_DEFERRED,
    STATUS_WITHDRAWN,
};

/* As the log and the ledger spell it; NULL for STATUS_UNCHANGED. */
const char *status_name(enum status status);

/* A delivery's earlier attempts. */
struct track_record {
    unsigned attempts, unknowns;
    millis retrying; /* what has counted toward `give_up_after` */
};

struct attempt {
    enum outcome outcome;
    millis took;
    millis retry_after;   /* the provider's wish, or 0 */
    bool channel_is_down; /* the breaker sets the pace, and the clock stands still */
    double chance;        /* from 0 to 1, for the jitter */
};

struct next_step {
    enum status status;
    bool is_final;
    bool is_quick; /* worth waiting for in a single run */
    millis wait;
    millis spent; /* to add to `retrying` */
};

struct next_step retry_plan(const struct retry_policy *policy, struct track_record before,
                            struct attempt attempt);

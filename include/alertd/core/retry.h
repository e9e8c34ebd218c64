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
/* STATUS_UNCHANGED for any other word. */
enum status status_from_name(const char *name);

/* A channel's queue has three tiers, so that retries never stand in the way of a first try.
 * The ledger stores these numbers. */
enum tier {
    TIER_FIRST,
    TIER_DISPUTED, /* its last failure was, or may have been, the fault of the channel */
    TIER_RETRY,    /* it has a problem of its own */
    TIER_COUNT,
};

/* A set of tiers. */
#define TIER_BIT(tier) (1U << (tier))
#define ALL_TIERS (TIER_BIT(TIER_COUNT) - 1)

/* The earlier attempts at one address of a delivery. */
struct track_record {
    unsigned attempts, unknowns;
    unsigned refusals; /* for good but in unclear words, while the channel was not down */
    millis retrying;   /* what has counted toward `give_up_after` */
    bool has_missed;   /* the alert before this one did not reach the address either */
};

bool outcome_is_unclear(enum outcome outcome);

struct attempt {
    enum outcome outcome;
    millis took;
    millis retry_after; /* the provider's wish, or 0 */
    bool channel_is_down;
    bool has_witness;   /* the channel has worked for others since this one first failed */
    bool has_own_fault; /* the address is known to fail while the channel works */
    bool is_by_fallback;
    double chance; /* from 0 to 1, for the jitter */
};

struct next_step {
    enum status status;
    bool is_final;
    bool is_quick; /* worth waiting for in a single run */
    millis wait;
    millis spent;        /* to add to `retrying` */
    enum tier tier;      /* TIER_FIRST leaves it in the tier that it came from */
    bool is_refusal;     /* to add to `refusals` */
    bool awaits_witness; /* the channel's next acceptance cuts the wait short */
};

struct next_step retry_plan(const struct retry_policy *policy, struct track_record before,
                            struct attempt attempt);

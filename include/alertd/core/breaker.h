/* Stops a channel from spending every delivery's retries on one outage. Pure: the caller brings
 * the time and the lock. A zeroed breaker is closed. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/core/outcome.h"

#include <stdbool.h>

/* One delivery that keeps failing may be at fault itself; this many in a row are not. */
#define BREAKER_SUSPECTS 3

struct breaker {
    bool is_open;
    instant probe_at; /* while open: when one delivery may try */
    unsigned failed_probes;
    struct identifier suspects[BREAKER_SUSPECTS];
    unsigned suspect_count;
};

/* Whether the outcome says that the channel works. */
bool breaker_trusts(enum outcome outcome);

void breaker_note(struct breaker *breaker, enum outcome outcome, struct identifier delivery,
                  bool was_probe, instant now);

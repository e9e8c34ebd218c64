/* What happens to one account in the model-based test, and what the operator has configured.
 * Amounts are whole cents. */
#pragma once

#include "alertd/core/policy.h"
#include "alertd/core/retry.h"

#define LEVELS 3
#define UNSET INT32_MIN

struct share_or_cents {
    int value; /* or UNSET */
    bool is_percent;
};

struct world {
    wall_time now;
    int balance; /* UNSET for NULL */
    int threshold;
    const char *address;
    struct attempt provider; /* how an attempt goes just now */

    enum direction when;
    millis cooldown, rearm_after;
    struct share_or_cents levels[LEVELS], rearm;
    struct retry_policy retry;
};

static const char *const level_names[LEVELS] = {"a", "b", "c"};

/* How a waiting alert fared at its turn. */
struct turn {
    enum status status;
    bool is_final;
    const char *level;
    millis wait;
};

/* PostgreSQL's part. */
__attribute__((unused)) static inline bool is_due(const struct world *world)
{
    return world->balance != UNSET &&
           (world->when == WHEN_BELOW ? world->balance <= world->threshold
                                      : world->balance >= world->threshold);
}

/* Who gets an alert, and when. Pure: the caller brings the time. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>
#include <stddef.h>

enum direction {
    WHEN_BELOW,
    WHEN_ABOVE,
};

/* An amount, or a percentage of the account's threshold. */
struct measure {
    const char *amount; /* NULL when not set */
    bool is_percent;
};

struct level {
    const char *name;
    struct measure at;
};

struct policy {
    enum direction when;
    millis cooldown; /* FOREVER for `never` */
    const struct level *levels;
    size_t level_count;
    struct measure rearm;
    millis rearm_after;
};

/* An alert that did not arrive is still owed. It buys a pause, not the cooldown. Pure. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>

enum miss_kind {
    MISS_REFUSED,    /* or reported lost */
    MISS_DEAD,       /* ... in words that clearly say that the address is dead */
    MISS_UNANSWERED, /* the request left, and no answer came */
};

/* The last alert, if it did not arrive. Borrows its text. */
struct miss {
    unsigned count; /* in a row at this address; 0 if there is no miss */
    unsigned dead_count;
    enum miss_kind kind;
    const char *level, *address;
    wall_time at;
    bool is_excused; /* it fell in an outage of the channel, which has ended */
};

/* `cooldown` may be FOREVER; the pause never is. */
millis pause_after(struct miss miss, millis cooldown);

/* Whether worse news, or a new drop under `rearm`, is worth a try before the pause is over. */
bool pause_gives_way(struct miss miss);

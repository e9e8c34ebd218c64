/* What follows an attempt. Pure. */
#pragma once

#include "alertd/base/clock.h"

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

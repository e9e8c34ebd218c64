/* How an SMS is encoded and billed. Pure. */
#pragma once

#include <stdbool.h>

struct segments {
    unsigned count;
    bool is_ucs2; /* one character outside GSM-7 is enough */
};

/* `text` is valid UTF-8. */
struct segments segments_count(const char *text);

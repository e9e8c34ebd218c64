/* Sums over the deliveries that ended in a period. They read each one of them. */
#pragma once

#include "alertd/store/ledger.h"

struct counts {
    int64_t sent, delivered, undelivered;
    int64_t failed; /* or expired */
};

/* Of one rule or route on one channel. */
struct total {
    const char *origin, *channel;
    struct counts counts;
    int64_t unknown;            /* got no answer */
    int64_t messages, segments; /* that the provider may bill */
    const char *cost;           /* a decimal; NULL if nothing with a price was sent */
    int64_t recovered;          /* accounts */
    millis median_recovery;     /* 0 if it is not known */
};

/* An array of `struct total`, whose text lives in `text`. */
GArray *ledger_totals(struct ledger *ledger, const struct config *config, wall_time since,
                      wall_time until, GStringChunk *text, GError **error);

/* The same with only `recovered` and `median_recovery`, which ledger_totals() leaves at 0. The last
 * has no origin, and counts each account once. */
GArray *ledger_recovery_totals(struct ledger *ledger, wall_time since, wall_time until,
                               GStringChunk *text, GError **error);

/* Fills in one of `counts` for each of `steps` periods, which lie between neighbours in `times`. */
bool ledger_activity(struct ledger *ledger, const wall_time *times, struct counts *counts,
                     unsigned steps, GError **error);

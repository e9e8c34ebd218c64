/* One pass over a review's rows. For the thread that runs the review. */
#pragma once

#include "alertd/scan/judge.h"
#include "review_log.h"
#include "skips.h"

struct review {
    struct runtime *runtime;
    const struct rule *rule;
    instant began;
    bool is_large; /* worth more threads */
    struct judge *judge;
    struct spool *spool;
    struct skips *skips; /* NULL unless all accounts are reviewed */
    GArray *not_rearmed; /* from recovery_sweep(), once that has run */
    struct review_log log;

    /* Of the last pass. */
    struct tally tally;
    int64_t accounts_owed;
};

/* Judges and counts every row and, unless it only counts, acts on the verdicts. */
bool review_pages(struct review *review, bool only_counts, GError **error);

/* One pass over a review's rows. For the thread that runs the review. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "alertd/scan/judge.h"
#include "census.h"
#include "review_log.h"

struct review {
    struct runtime *runtime;
    const struct rule *rule;
    struct read_time began;
    bool is_large; /* worth more threads */
    struct judge *judge;
    struct spool *spool;
    struct census *census; /* NULL unless all accounts are reviewed */
    bool is_escalation;    /* which judges only some channels, and so says nothing of episodes */
    bool is_held;          /* by the brake */
    struct review_log log;

    /* Of the last pass that counted. */
    struct tally tally;
    int64_t accounts_owed;
};

enum pass_kind {
    PASS_COUNT,
    PASS_RECORD, /* episodes, of the accounts that the census wants */
    PASS_ACT,    /* counts, records, and queues the alerts */
};

bool review_pages(struct review *review, enum pass_kind kind, GError **error);

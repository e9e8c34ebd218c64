/* The state of the whole installation, and what is wrong with it. */
#pragma once

#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"
#include "alertd/store/event_queue.h"
#include "alertd/store/ledger_reports.h"

struct channel_status {
    struct channel_report report;
    struct backlog backlog;
};

struct status_report {
    const struct config *config;
    wall_time now;
    bool postgres_answers, redis_answers;
    GPtrArray *problems; /* of struct note; none if all is healthy */
    GPtrArray *notes;    /* likewise: what else keeps customers from being told */

    struct event_counts events; /* if Redis answers */

    bool has_ledger;           /* without it, the rest is empty */
    GArray *waits;             /* of struct problem: outages, stalls and stranded deliveries */
    int64_t stranded;          /* deliveries */
    GArray *daemons;           /* of struct daemon_report */
    struct rule_report *rules; /* in the config's order */
    struct channel_status *channels; /* in the config's order */
    GStringChunk *text;
};

/* Never fails: what cannot be learnt is one of its problems. Borrows the config. */
struct status_report *status_take(const struct ops *ops);
/* Adds the rules' own `source` databases that do not answer, which the ledger would learn only at
 * their next scan. It may wait for each, so it is not for a scrape. */
void status_ask_sources(struct status_report *status, const struct ops *ops);
void status_report_free(struct status_report *status);
DEFINE_OWNED(status_report)

json_t *status_json(const struct status_report *status);
/* Appends the gauges, in Prometheus's text format. It counts the run-outs itself. */
void status_metrics(const struct ops *ops, const struct status_report *status, GString *out);

/* The state of the whole installation, and what is wrong with it. */
#pragma once

#include "alertd/store/event_queue.h"
#include "alertd/store/ledger_reports.h"
#include "command.h"

struct channel_survey {
    struct channel_report report;
    struct backlog backlog;
};

struct survey {
    const struct config *config;
    wall_time now;
    bool postgres_answers, redis_answers;
    GPtrArray *problems; /* a phrase each; none if all is healthy */

    struct event_counts events; /* if Redis answers */

    bool has_ledger;                 /* without it, the rest is empty */
    GArray *daemons;                 /* of struct daemon_report */
    struct rule_report *rules;       /* in the config's order */
    struct channel_survey *channels; /* in the config's order */
    GStringChunk *text;
};

/* Never fails: what cannot be learnt is one of its problems. Borrows the config. */
struct survey *survey_take(const struct invocation *call);
void survey_free(struct survey *survey);
DEFINE_OWNED(survey)

/* In Prometheus's text format. */
void survey_print_metrics(const struct survey *survey);

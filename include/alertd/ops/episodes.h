/* Who was warned before they ran out. */
#pragma once

#include "alertd/ops/json.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_episodes.h"

/* Of an array of `struct episode_report`, with the columns of the view alertd.episodes. */
json_t *episodes_json(const struct config *config, const GArray *episodes);

/* Each is as typed, or NULL: for a day's notice, for now, and for every rule. */
struct warning_query {
    const char *account, *notice, *at, *rule;
};

/* With several open episodes, the account counts as warned only if it was in each. */
struct warning {
    const struct config *config;
    char *account;
    wall_time at;
    millis notice;                      /* that was asked for */
    GArray *episodes;                   /* of struct episode_report: those open at that time */
    const struct episode_report *worst; /* the one with the least notice; NULL if there is none */
    wall_time warned_at;                /* in that one, or 0 */
    bool is_warned;
    GStringChunk *text;
};

/* Fails rather than guess: when no scan has covered that time, or its records are gone. */
struct warning *warning_find(const struct ops *ops, const struct warning_query *query,
                             GError **error);
void warning_free(struct warning *warning);
DEFINE_OWNED(warning)
json_t *warning_json(const struct warning *warning);

struct run_out_row {
    const char *rule;
    int64_t in_time, late, unwarned;
    millis median_notice; /* of the first two */
    json_t *why_not;      /* an object that counts the causes of the third, commonest first */
};

struct run_out_report {
    GArray
        *rows; /* of struct run_out_row: the config's rules, then any that only the ledger knows */
    GPtrArray *notes; /* of struct note */
    GStringChunk *text;
};

/* Each argument is as typed, or NULL. */
struct run_out_report *run_out_report_make(const struct ops *ops, const char *since,
                                           const char *until, const char *notice, GError **error);
void run_out_report_free(struct run_out_report *report);
DEFINE_OWNED(run_out_report)

/* The run-outs that one figure of that report counts, as an array of `struct episode_report`. Fills
 * in the filter's period and notice from what was typed. */
GArray *run_outs_list(const struct ops *ops, const char *since, const char *until,
                      const char *notice, struct run_out_filter filter, GStringChunk *text,
                      GError **error);

int64_t run_out_count(const struct run_out_row *row);
/* Such as "cooldown 3, too_fast 1". The caller frees it. */
char *run_out_causes(const struct run_out_row *row);
json_t *run_out_report_json(const struct run_out_report *report);
void run_out_report_csv(const struct run_out_report *report, GString *out);

/* All that bears on whether one account is alerted. The verdicts are the scan's own. */
#pragma once

#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_episodes.h"
#include "alertd/store/ledger_replies.h"
#include "alertd/store/ledger_reports.h"

#define EXPLAIN_MOST_ACCOUNTS 10

/* `notes` are arrays of `struct note`: what else stands between a verdict and a message. */

struct channel_finding {
    const struct channel *channel;
    struct judgement judgement;
    const char *address, *reason;
    const struct channel *escalated_from; /* one that cannot reach the account, or NULL */
    const struct delivery_report *last;   /* or NULL */
    GPtrArray *notes;
};

struct rule_finding {
    const struct rule *rule;
    wall_time scanned_at;
    GError *failure;         /* of its query, or NULL */
    struct account *account; /* NULL if the query omits it */
    const char *balance, *threshold;
    const char *per_day, *days_left, *empty_at; /* under warn_before, as templates get them */
    const char *level;                          /* empty for none */
    struct channel_finding *channels; /* one for each of the rule's; judged if there is a row */
    GPtrArray *notes;
};

struct explanation {
    const struct config *config;
    const char *id;
    wall_time now;
    struct rule_finding *rules; /* in the config's order; one for each of the customer's rows */
    size_t rule_count;
    GArray *latest;   /* of struct delivery_report */
    GArray *episodes; /* of struct episode_report */
    GArray *skips;    /* of struct skip_report */
    GArray *mutes;    /* of struct mute_report */
    GArray *replies;  /* of struct reply_report */
    GArray *actions;  /* of struct action_report */
    GPtrArray *notes;
    GStringChunk *text;
};

/* The id of the account with this id, or else the ids of those with this address, or a like one:
 * one more than EXPLAIN_MOST_ACCOUNTS at most. The array owns its text. Fails rather than find
 * none. */
GPtrArray *explain_find(const struct ops *ops, const char *typed, GError **error);

/* By id alone, which is quick. The caller frees it. Fails with FAILURE_NOT_FOUND unless the ledger
 * or some rule's query knows it. */
char *lookup_account(const struct ops *ops, const char *typed, GError **error);

/* Whose the rule's row is, for the caller to free; empty if nobody's. `rule` may be NULL. */
char *lookup_owner(const struct ops *ops, const struct rule *rule, const char *id, GError **error);

/* The column `name` of its row, for the caller to free; or NULL. */
char *lookup_name(const struct ops *ops, const char *id);

/* Fails with the ledger; a rule's failure is one of its findings. Borrows its arguments. */
struct explanation *explanation_make(const struct ops *ops, const char *id, GError **error);
void explanation_free(struct explanation *explanation);
DEFINE_OWNED(explanation)

/* The column `name` in one of its rows, or NULL. */
const char *explanation_name(const struct explanation *explanation);
/* One element of the command's array. */
json_t *explanation_json(const struct explanation *explanation);
/* The row's own id, under customer_column; else NULL. */
const char *rule_finding_id(const struct rule_finding *finding);
/* failed, omitted, bad_row, due, healthy, no_amount, or expired if that was over a day ago. */
const char *rule_finding_state(const struct rule_finding *finding);
/* Whether another alert now would look like a repeat to the customer. */
bool finding_was_just_sent(const struct channel_finding *finding, wall_time now);

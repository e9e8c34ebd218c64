/* All that bears on whether one account is alerted. The verdicts are the scan's own. */
#pragma once

#include "alertd/store/ledger_reports.h"
#include "command.h"

/* Notes are arrays of phrases: what else stands between a verdict and a message. */

struct channel_finding {
    const struct channel *channel;
    struct judgement judgement;
    const char *address, *reason;
    const struct delivery_report *last; /* or NULL */
    GPtrArray *notes;
};

struct rule_finding {
    const struct rule *rule;
    wall_time scanned_at;
    GError *failure;         /* of its query, or NULL */
    struct account *account; /* NULL if the query omits it */
    const char *balance, *threshold;
    const char *level;                /* empty for none */
    struct channel_finding *channels; /* one for each of the rule's; judged if there is a row */
    GPtrArray *notes;
};

struct dossier {
    const struct config *config;
    const char *id;
    wall_time now;
    struct rule_finding *rules; /* in the config's order */
    GArray *latest;             /* of struct delivery_report */
    GArray *marks;              /* of struct mark */
    GPtrArray *notes;
    GStringChunk *text;
};

/* Fails with the ledger; a rule's failure is one of its findings. Borrows its arguments. */
struct dossier *dossier_gather(const struct invocation *call, const char *id, GError **error);
void dossier_free(struct dossier *dossier);
DEFINE_OWNED(dossier)

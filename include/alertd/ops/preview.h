/* What a scan of one rule would do now. Its messages are written by the code that sends them, but
 * nothing is sent or stored. */
#pragma once

#include "alertd/core/address.h"
#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"

#define VERDICT_COUNT (VERDICT_NOT_DUE + 1)

/* One message to one address. Its text lives in the preview, and is NULL where it has none. */
struct sample {
    const char *account, *level, *locale, *to;
    const char *subject, *html;
    const char *text; /* or what a provider or a program gets instead of text */
    /* As it would leave, with secrets masked. A mail is all in `body`. */
    const char *method, *url, *headers, *body;
};

/* Counts the accounts that have some fault, and names the first few. */
struct faults {
    int64_t count;
    const char *examples; /* "account 7: why; account 9: why", or NULL */
};

struct channel_preview {
    const struct channel *channel;
    millis delay;
    int64_t verdicts[VERDICT_COUNT];
    const char *first_flaws[VERDICT_COUNT]; /* where the verdict alone does not say what to mend */

    int64_t null_switches; /* of all rows that were read */

    /* Of those to send: */
    int64_t escalated;      /* from another channel */
    int64_t segments, ucs2; /* of SMS whose text alertd writes */
    int64_t too_long;       /* over max_segments */
    int64_t unwritable;     /* a template fails on the row */
    int64_t no_sender;      /* ... since `from` gives no address */
    const char *first_failure;
    millis time_at_rate;   /* 0 without a `rate` */
    int64_t days_at_limit; /* 0 without a `daily_limit` */

    /* Up to three that differ in level or locale; for one account, one for each address. */
    struct sample samples[ADDRESS_LIST_MAX];
    unsigned sample_count;
};

/* One that a scan would alert. */
struct owed_account {
    const char *id, *name, *balance, *threshold;
};

struct preview {
    const struct rule *rule;
    int64_t due, alerted;             /* accounts; the brake counts the second */
    bool is_held;                     /* by the brake */
    struct channel_preview *channels; /* one for each of the rule's */
    size_t channel_count;
    GArray *owed; /* of struct owed_account: the first hundred */

    struct faults bad_rows, unreadable_zones, partial_lists;
    int64_t repeated_ids; /* each counts as one bad row */
    int64_t rows,
        null_figures; /* that were read and are not bad; those with a NULL balance or threshold */
    struct faults namesakes; /* due, at one address and without a label: see preview_table() */
    const char *gap;         /* why some accounts could not be read, or NULL */
    GPtrArray *notes;        /* of struct note: why more may be due than it counts */
    GPtrArray *warnings;     /* phrases about the config */
    GStringChunk *text;
};

/* Each fails if the rule does not fit its query. */

/* Reads every due account, a page at a time. */
struct preview *preview_make(const struct ops *ops, const struct rule *rule, GError **error);
/* Also looks for bad rows and unreadable zones among those that are not due, and for namesakes. */
struct preview *preview_table(const struct ops *ops, const struct rule *rule, GError **error);
/* Writes one account's messages wherever it can be reached, due or not. Fails with
 * FAILURE_NOT_FOUND if the query omits it. */
struct preview *preview_account(const struct ops *ops, const struct rule *rule, const char *id,
                                GError **error);

void preview_free(struct preview *preview);
DEFINE_OWNED(preview)

/* How many a scan would queue, on all channels. */
int64_t preview_messages(const struct preview *preview);
/* One element of the command's array. */
json_t *preview_json(const struct preview *preview);

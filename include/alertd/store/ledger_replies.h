/* What customers write back. Text that a call gives goes into its `text`. */
#pragma once

#include "alertd/store/ledger.h"

/* Who may have sent a reply. Borrows its text. */
struct replier {
    const char *address; /* NULL to leave this one out */
    const char *alias;   /* another reading of the same number, or NULL */
    const char *account; /* the answer; NULL if the ledger knows neither */
};

/* Sets each `address` to the reading that was last written to, if either was. */
bool ledger_find_repliers(struct ledger *ledger, struct replier *repliers, size_t count,
                          GStringChunk *text, GError **error);

/* Borrows its text. */
struct new_reply {
    const char *channel, *address, *text;
    const char *account; /* may be NULL, as may the next two */
    const char *tag;     /* the same for a repeat */
    const char *event;   /* raised unless it is a repeat */
    wall_time made_at;   /* by the provider's clock, or 0 */

    bool is_kept; /* the answer: false for a repeat */
};

bool ledger_keep_replies(struct ledger *ledger, struct new_reply *replies, size_t count,
                         GError **error);

struct reply_report {
    wall_time at;
    const char *channel, *address, *text;
};

/* Of struct reply_report, for the caller to free: the newest 100 that are the account's or came
 * from one of these addresses. */
GArray *ledger_replies(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                       GStringChunk *text, GError **error);

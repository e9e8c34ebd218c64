/* The one way from a report to the ledger, the events and the log, however it came. Safe on any
 * thread, and safe to repeat. */
#pragma once

#include "alertd/sender/report.h"
#include "alertd/store/ledger.h"

enum feedback_way {
    WAY_PUSH,     /* to the feedback URL */
    WAY_MAIL,     /* in a mailbox, or through `alertd bounce` */
    WAY_QUESTION, /* `confirm_after` or `history --refresh` */
    WAY_LINK,     /* the unsubscribe page */
};

/* Where reports came from, and where they go. Borrows everything. */
struct feedback {
    const struct config *config;
    struct ledger *ledger;
    const struct channel *channel; /* NULL only for `alertd bounce` */
    enum feedback_way way;
};

/* What became of a report. */
enum fate {
    FATE_FOREIGN,   /* it names no delivery of ours, or no address of it */
    FATE_UNMATCHED, /* it has a provider's id that a send under way may yet get */
    FATE_EARLY,     /* its delivery must be settled first */
    FATE_OPEN, /* counted, but the rest of its list may yet be refused, and then all have failed */
    FATE_COUNTED, /* also if it said nothing new */
};

#define FEEDBACK_BATCH 500

/* Applies any number. Keeps the early and the open ones in the ledger for a daemon to try again,
 * and tells the log of those that were unreadable. Adds the foreign ones to `*foreign`. */
bool feedback_record(const struct feedback *feedback, const struct reports *reports,
                     unsigned *foreign, GError **error);

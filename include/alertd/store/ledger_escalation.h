/* The ledger's calls for escalation. */
#pragma once

#include "alertd/store/ledger.h"

/* An alert that failed, bounced or expired. */
struct pending_escalation {
    int64_t id;
    const char *account, *channel;
    const char *address; /* NULL where the channel needs none */
    bool still_stands;   /* false if it has arrived after all */
};

/* An array of `struct pending_escalation`, whose text lives in `text`. They are handed out again
 * after a few seconds, unless they are dropped. */
GArray *ledger_take_pending_escalations(struct ledger *ledger, const struct rule *rule,
                                        GStringChunk *text, GError **error);
bool ledger_drop_pending_escalations(struct ledger *ledger, const GArray *pending_escalations,
                                     GError **error);

/* Marks each waiting delivery as escalated from the channel at the same index. */
bool ledger_skip_delay(struct ledger *ledger, const GPtrArray *deliveries,
                       const GPtrArray *channels, bool *has_changed, GError **error);

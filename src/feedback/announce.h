/* Feedback as others hear of it: the log, the metrics and alertd's own events. */
#pragma once

#include "alertd/feedback/record.h"
#include "alertd/store/ledger_feedback.h"

/* One `feedback` line. Any text may be NULL. */
struct announcement {
    const struct channel *channel;
    enum report_kind kind;
    const char *delivery, *account, *address, *detail;
    bool is_dead_address;
};

void announce(const struct feedback *feedback, struct announcement what);
/* Of reports that were about nothing of ours. Says nothing of none. */
void announce_foreign(const struct channel *channel, unsigned count);

/* NULL if no route wants the event. The caller frees it. */
char *event_of_arrival(const struct feedback *feedback, const struct channel *channel,
                       const struct reported *delivery, enum report_kind state, const char *detail);

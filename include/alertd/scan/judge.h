/* Judges accounts on every channel of a rule, escalation included. It writes nothing, so scans,
 * `explain` and `preview` all use it. One thread at a time. */
#pragma once

#include "alertd/scan/subject.h"
#include "alertd/store/ledger_escalation.h"
#include "alertd/store/source.h"

struct judge;

/* Borrows its arguments. A NULL `ledger` or `gate` stands for an empty one. */
struct judge *judge_new(const struct rule *rule, struct source *source, struct ledger *ledger,
                        struct gate *gate);
void judge_free(struct judge *judge);
DEFINE_OWNED(judge)

/* From now on it judges only what these pending_escalations escalate to, and all else is
 * VERDICT_STANDBY. Borrows the array of `struct pending_escalation`. */
void judge_only_escalations(struct judge *judge, const GArray *pending_escalations);

/* Forgets the last page. Borrows the accounts until the next call. */
bool judge_assess(struct judge *judge, const GPtrArray *accounts, GError **error);

/* Borrowed. The indexes are into the rule's channels and into the page. */
struct subject *judge_subject(const struct judge *judge, size_t channel);
const struct observer *judge_observer(const struct judge *judge, size_t channel, size_t account);

/* A rule's `escalate`: when an alert has failed, bounced or expired, the ledger notes a pending.
 * Some daemon takes it, reads the account again, and lets the next channel send. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "alertd/store/gate.h"

/* Handles one batch. Returns whether there was one, and it is done. */
bool escalation_step(struct runtime *runtime, const struct rule *rule, struct gate *gate);

/* A thread that does so until shutdown. */
struct escalation;

struct escalation *escalation_start(struct runtime *runtime, const struct rule *rule);
/* Joins the thread and frees it. */
void escalation_join(struct escalation *escalation);

bool escalation_is_configured(const struct rule *rule);

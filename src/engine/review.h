/* Applies one rule to accounts: all that are due, or a few. One thread at a time. */
#pragma once

#include "alertd/store/gate.h"
#include "alertd/store/ledger_alerts.h"
#include "shared.h"

/* Unless `is_released`, the rule's brake may hold all of the alerts. */
bool review_all(struct engine *engine, const struct rule *rule, struct gate *gate, bool is_released,
                struct tally *tally, GError **error);

/* The same for the accounts with these ids, due or not. Logs what it did. */
bool review_some(struct engine *engine, const struct rule *rule, struct gate *gate,
                 const GPtrArray *ids, GError **error);

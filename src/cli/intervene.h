/* What retry and cancel share: each takes a list of deliveries, and goes on past a refusal. */
#pragma once

#include "alertd/store/ledger_admin.h"
#include "command.h"

struct intervener {
    bool (*change)(struct ledger *ledger, const char *delivery, const char *who,
                   struct intervention *found, GStringChunk *text, GError **error);
    /* Says how it went for a delivery that exists and that no daemon holds. */
    void (*follow_up)(const struct invocation *call, const char *delivery,
                      const struct intervention *found);
};

int intervene(const struct invocation *call, struct intervener intervener);

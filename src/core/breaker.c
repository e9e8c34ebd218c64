#include "alertd/core/breaker.h"

#include <glib.h>
#include <string.h>

#define FIRST_PROBE SECOND
#define LONGEST_PAUSE (30 * SECOND)

bool breaker_trusts(enum outcome outcome)
{
    return outcome != OUTCOME_CHANNEL_FAULT && outcome != OUTCOME_UNKNOWN;
}

static void suspect(struct breaker *breaker, struct identifier delivery)
{
    for (unsigned i = 0; i < breaker->suspect_count; i++)
        if (strcmp(breaker->suspects[i].text, delivery.text) == 0)
            return;
    breaker->suspects[breaker->suspect_count++] = delivery;
}

void breaker_note(struct breaker *breaker, enum outcome outcome, struct identifier delivery,
                  bool was_probe, instant now)
{
    if (breaker_trusts(outcome)) {
        *breaker = (struct breaker){0};
    } else if (!breaker->is_open) {
        suspect(breaker, delivery);
        breaker->is_open = breaker->suspect_count == BREAKER_SUSPECTS;
        breaker->probe_at = now + FIRST_PROBE;
    } else if (was_probe) {
        breaker->failed_probes++;
        breaker->probe_at =
            now + MIN(FIRST_PROBE << MIN(breaker->failed_probes, 5U), LONGEST_PAUSE);
    }
}

/* Sent, delivered and failed messages over time, as inline SVG. */
#pragma once

#include "page.h"

/* Reads the ledger, and shows the period's sums and its chart, in a card that is open. */
bool show_activity(struct page *page, wall_time since, wall_time until, bool has_gap,
                   GError **error);

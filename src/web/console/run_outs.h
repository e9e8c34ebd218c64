/* How many customers were warned before they ran out. */
#pragma once

#include "page.h"

/* Reads the ledger, and shows a card for the page's `since`, `until` and `notice`. */
bool show_run_outs(struct page *page, GError **error);

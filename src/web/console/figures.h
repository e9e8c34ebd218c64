/* An account's figures, in the words of their kind and the reader's language. */
#pragma once

#include "alertd/core/policy.h"
#include "widgets.h"

/* As facts of a list. */
void show_figures(struct page *page, enum rule_kind kind, struct figures figures);
/* Those that the ledger keeps under `origin`, as a phrase; NULL if it has none. */
const char *figures_in_words(struct page *page, const char *origin, const char *balance,
                             const char *threshold);

/* An account's past, as the spells in which it was due. */
#pragma once

#include "alertd/ops/explain.h"
#include "page.h"

/* For both, `deliveries` are the account's last, newest first. */

/* Whether the customer was warned this time, or the last, and what each channel did. */
void show_answer(struct page *page, const struct explanation *explanation,
                 const GArray *deliveries);
/* A card for each episode, and one for whatever lies outside them. */
void show_episodes(struct page *page, const struct explanation *explanation,
                   const GArray *deliveries);

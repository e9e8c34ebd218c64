/* Asks providers what became of deliveries, for history --refresh. */
#pragma once

#include "alertd/store/ledger_reports.h"

struct refresher;

/* Borrows its arguments. */
struct refresher *refresher_new(const struct config *config, struct ledger *ledger);
void refresher_free(struct refresher *refresher);
DEFINE_OWNED(refresher)

/* If there is anything to learn, asks, and puts the answer in the ledger and in `delivery`, whose
 * new text lives in `text`. Complains of a provider's failure; fails only with the ledger. */
bool refresher_ask(struct refresher *refresher, struct delivery_report *delivery,
                   GStringChunk *text, GError **error);
/* Whether some question got no answer. */
bool refresher_has_failed(const struct refresher *refresher);

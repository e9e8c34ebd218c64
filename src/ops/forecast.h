/* What will really follow from an action, as `explain` sees it just afterwards. Each adds to an
 * array of `struct note`, and none fails: the action has been taken. */
#pragma once

#include "alertd/ops/names.h"
#include "alertd/ops/notes.h"

/* For each channel of the selection, on the rules whose query has the account. Adds the rules that
 * owe an alert to `owing`, by their names in the ledger. */
void forecast_alerts(const struct ops *ops, const char *account, struct selection selection,
                     GPtrArray *notes, GPtrArray *owing);
/* What keeps one waiting delivery from going at once. */
void forecast_delivery(const struct ops *ops, const char *account, struct selection selection,
                       GPtrArray *notes);
/* What holds up a channel, by its name in the ledger. */
void forecast_channel(const struct ops *ops, const char *channel, GPtrArray *notes);

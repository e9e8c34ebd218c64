/* How deliveries are shown, as rows of a table. */
#pragma once

#include "alertd/ops/history.h"
#include "command.h"
#include "table.h"

#define DELIVERY_TITLES "CREATED DELIVERY RULE ACCOUNT CHANNEL TO STATUS TRIES REPLY"

void delivery_add_row(struct table *table, const struct config *config,
                      const struct delivery_report *delivery);

#define DELIVERY_FILTERS                                                                           \
    (TAKES(OPTION_STATUS) | TAKES(OPTION_RULE) | TAKES(OPTION_CHANNEL) | TAKES(OPTION_EVENT) |     \
     TAKES(OPTION_SINCE) | TAKES(OPTION_UNTIL) | TAKES(OPTION_ENDED))

/* From the command's options. `id` may be NULL. */
struct history_query delivery_query(const struct invocation *call, const char *id);

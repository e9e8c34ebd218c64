/* How deliveries are shown, as rows of a table and as JSON. */
#pragma once

#include "alertd/store/ledger_reports.h"
#include "report.h"
#include "table.h"

#define DELIVERY_TITLES "CREATED DELIVERY RULE ACCOUNT CHANNEL TO STATUS TRIES REPLY"

void delivery_add_row(struct table *table, const struct config *config,
                      const struct delivery_report *delivery);
json_t *delivery_json(const struct config *config, const struct delivery_report *delivery);

/* The last reply, the next try and the provider's later word. The caller frees it. */
char *delivery_story(const struct config *config, const struct delivery_report *delivery);

/* Whether the ledger has such a status. */
bool delivery_is_status(const char *name);
/* All of them, for a message. The caller frees it. */
char *delivery_list_statuses(void);

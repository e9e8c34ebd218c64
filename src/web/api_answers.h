/* The API's replies. The steps run in a lane, and take their arguments from the fields. */
#pragma once

#include "alertd/ops/json.h"
#include "exchange.h"

#define API_ROOT "/api/v1"

/* Takes `json` over. */
void api_reply(struct exchange *exchange, unsigned status, json_t *json);

exchange_step api_status, api_report, api_run_outs, api_warned, api_preview, api_account,
    api_deliveries, api_emit, api_description;

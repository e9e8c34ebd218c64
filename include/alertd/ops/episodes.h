/* Who was warned before they ran out. */
#pragma once

#include "alertd/ops/json.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_episodes.h"

/* Of an array of `struct episode_report`, with the columns of the view alertd.episodes. */
json_t *episodes_json(const struct config *config, const GArray *episodes);

#pragma once

#include "alertd/ops/episodes.h"

/* One line, such as "low_balance: due at ..., warned at ...". The caller frees it. */
char *episode_story(const struct config *config, const struct episode_report *episode);

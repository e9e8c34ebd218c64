#pragma once

#include "alertd/config/config.h"

/* Every type of channel, ending in NULL. */
extern const struct channel_type *const channel_types[];

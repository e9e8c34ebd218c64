/* The argument `channels` of the SQL function covers(). */
#pragma once

#include "alertd/config/config.h"

/* An array's text, for the caller to free. NULL for NULL. */
char *mute_channels(const struct channel *channel);

#pragma once

#include "alertd/config/config.h"

/* The TC3 Authorization for a POST of JSON to /, for the caller to free. `host` has no port.
 * Pure. */
char *tencent_sign(const struct provider_settings *settings, const char *host, const char *body,
                   wall_time now);

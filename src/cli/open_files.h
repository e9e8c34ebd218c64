#pragma once

#include "alertd/config/config.h"

/* Raises the soft limit on open files to the hard one. Fails if the config could need more, so that
 * a daemon never runs out in the middle of its sends. */
bool open_files_reserve(const struct config *config, GError **error);

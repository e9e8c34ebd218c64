/* A preset is config text for one system's tables, and `#:` lines that fit it to a version.
 * docs/init.md describes them. Those in etc/presets are built in. */
#pragma once

#include "draft.h"

/* Both return a preset's text, for the caller to free. */

/* By name, or by a path if `name` has a slash or ends in .conf. */
char *preset_load(const char *name, GError **error);
/* The first whose system has its tables here, or NULL. */
char *preset_recognize(const struct catalogue *catalogue);

/* Adds the rules that this database can have, and a note on each other. Fails if there are none. */
bool preset_apply(struct draft *draft, const char *preset, GError **error);

#pragma once

#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"

/* What every action returns. */
json_t *action_result(bool is_changed, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same from notes, of which the first says what was done. They also go to `ops->outcome`. */
json_t *action_conclude(const struct ops *ops, bool is_changed, const GPtrArray *notes);

/* Reads `--at-most`. 0 if it is not given. */
bool action_read_most(const char *typed, int64_t *most, GError **error);

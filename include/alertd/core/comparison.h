/* `FIELD OP literal-or-field`, as in a route's `if` and a channel's `success`.
 * Immutable once parsed, so threads may share it. */
#pragma once

#include "alertd/core/document.h"

struct comparison;

struct comparison *comparison_parse(const char *text, GError **error);
void comparison_free(struct comparison *comparison);
DEFINE_OWNED(comparison)

bool comparison_holds(const struct comparison *comparison, const struct document *document);

/* `FIELD OP literal-or-field`, as in a route's `if` and a channel's `success`.
 * Immutable once parsed, so threads may share it. */
#pragma once

#include "alertd/core/document.h"

struct comparison;

struct comparison *comparison_parse(const char *text, GError **error);
void comparison_free(struct comparison *comparison);
DEFINE_OWNED(comparison)

/* Numbers are compared exactly, and 1 equals "1"; two strings are equal only letter for letter.
 * A field that is absent or null equals `null` and fails every other comparison, != included.
 * An object or an array is `!= null`, and fails every other too. */
bool comparison_holds(const struct comparison *comparison, const struct document *document);

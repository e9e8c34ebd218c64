#pragma once

#include "draft.h"

/* Adds a rule for the likeliest table, with a note on each guess. If none is likely it notes what
 * each table lacks, and fails with FAILURE_REFUSED. */
bool guess_rule(struct draft *draft, GError **error);

/* Finds ids that mean different customers in two rules without customer_column: the rules take them
 * from different tables, and the rows have different addresses. A query that fails has none. */
#pragma once

#include "checkup.h"

/* Fails if the id is such a one. */
bool clashes_refuse(const struct ops *ops, const char *id, GError **error);
/* Warns of each pair of rules that has one among its lowest ids. */
void clashes_check(struct checkup *checkup);

/* A few of a query's rows, in memory and by id. Does not change once made. */
#pragma once

#include "alertd/store/spool.h"

struct roster;

/* Reads `spool` to its end, and copies the rows. */
struct roster *roster_new(struct spool *spool, GError **error);
void roster_free(struct roster *roster);
DEFINE_OWNED(roster)
/* Borrowed; NULL if there is none. */
const struct account *roster_get(const struct roster *roster, const char *typed_id);

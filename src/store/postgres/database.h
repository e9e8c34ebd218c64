/* One user's way to a database: the ledger's, or a rule's. Safe on any thread. */
#pragma once

#include "loan.h"

struct database;

/* It holds `most` connections at a time. Borrows the text of `server`, and `name`, which tells its
 * outages from those of others. */
struct database *database_new(struct server server, unsigned most, const char *name);
void database_free(struct database *database);

/* Not yet begun. */
struct loan database_loan(struct database *database, enum use use);

/* Tells the log of a failure or, with NULL, of the success of work that began at `began`. */
void database_report(struct database *database, instant began, const GError *failure);

/* The ledger in PostgreSQL: the queue and the truth. Safe on any thread; borrows the settings and
 * `stop`. Connects on demand, and tells the log of outages. Each call is one transaction. Names
 * of rules, routes and channels are their `ledger_name`s. The ledger_*.h headers hold the calls. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"

struct ledger;

/* Reaches no service. Fails on a URL that libpq cannot read. */
struct ledger *ledger_new(const struct postgres_settings *settings, const struct latch *stop,
                          GError **error);
void ledger_free(struct ledger *ledger);
DEFINE_OWNED(ledger)

/* A ledger on trial tells the log of no outage. Only while no other thread uses it. */
void ledger_set_on_trial(struct ledger *ledger, bool is_on_trial);

/* The format that this release reads and writes. */
#define LEDGER_VERSION 1

/* Writes nothing. `*version` is 0 where there is no ledger yet; one from a later release fails
 * with ERROR_INVALID. Also sets the clock. */
bool ledger_version(struct ledger *ledger, int *version, GError **error);
/* Fails with ERROR_INVALID if the role lacks the right to create the ledger. Writes nothing. */
bool ledger_check_rights(struct ledger *ledger, GError **error);
/* Creates the ledger or brings it up to date; several daemons may try at once. */
bool ledger_migrate(struct ledger *ledger, GError **error);
/* The SQL that does the same from `version`, for the caller to free. */
char *ledger_migration_script(const struct postgres_settings *settings, int version);

/* Whether a call, to the ledger or to a source, failed over one value and might pass without it. */
bool postgres_refused_a_value(const GError *error);

/* PostgreSQL's time, without a round trip: never ahead of it, once the clock has been set. */
wall_time ledger_now(const struct ledger *ledger);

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

/* Whether a call has failed since this was last asked. If so, the database may now be a restored
 * one that knows neither this daemon's config nor this release. */
bool ledger_take_failure(struct ledger *ledger);

enum ledger_age {
    LEDGER_ABSENT,
    LEDGER_OLDER,   /* ledger_migrate() has work to do */
    LEDGER_CURRENT, /* of this release's format, with its functions */
};

/* Writes nothing, and sets the clock. A ledger that is too new fails with ERROR_INVALID. */
bool ledger_inspect(struct ledger *ledger, enum ledger_age *age, GError **error);
/* The same for whoever only uses the ledger: one that is too old fails with ERROR_INVALID too. */
bool ledger_find(struct ledger *ledger, bool *is_there, GError **error);
/* For each heartbeat: fails unless the ledger is current. While it is too new, so does every call
 * but those that record a send or a daemon's exit. */
bool ledger_check_format(struct ledger *ledger, GError **error);
/* Whether it has gone, or is only partly restored. Calls fail then, and so do not hinder that. */
bool ledger_is_missing(const struct ledger *ledger);

/* Fails with ERROR_INVALID if the role may not create or upgrade the ledger. Writes nothing. */
bool ledger_check_rights(struct ledger *ledger, GError **error);
/* For a daemon: creates the ledger or brings it up to date; several may try at once. It takes as
 * long as locks and index builds do, and tells the log what it waits for. On trial it only creates
 * one, within 10 s. */
bool ledger_migrate(struct ledger *ledger, bool may_create, GError **error);
/* The same for a command. While it is slow, another thread calls `on_wait` every few seconds. */
typedef void wait_listener(const char *reason, bool is_new);
bool ledger_migrate_ahead(struct ledger *ledger, wait_listener *on_wait, GError **error);
/* The SQL that would do the same, for the caller to free. Writes nothing. */
char *ledger_migration_script(struct ledger *ledger, GError **error);

/* Whether a call, to the ledger or to a source, failed over one value and might pass without it. */
bool postgres_refused_a_value(const GError *error);

/* PostgreSQL's time, without a round trip: never ahead of it, once the clock has been set. */
wall_time ledger_now(const struct ledger *ledger);

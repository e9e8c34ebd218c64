/* What the files that open, check and migrate a ledger share. Safe on any thread. */
#pragma once

#include "database.h"
#include "ledger_call.h"
#include "migration_plan.h"

#include <stdatomic.h>

#define LEDGER_TIMEOUT (10 * SECOND)

struct ledger {
    const struct postgres_settings *settings;
    const struct latch *stop;
    struct server server;
    struct database *database;
    _Atomic millis clock_offset; /* from this machine's instants to PostgreSQL's time */
    atomic_bool sets_isolation;  /* the database's default has proved stricter */
    atomic_bool has_failed;
    atomic_bool is_too_new, is_missing;
    bool is_on_trial;
};

/* Any SQL, with the retries and the outage reports of ledger_call(). */
PGresult *ledger_query(struct ledger *ledger, const char *sql, GError **error);

/* Sets the clock too. A ledger that is too new or incomplete fails with ERROR_INVALID. */
bool ledger_read_progress(struct ledger *ledger, struct progress *progress, GError **error);
/* Notes that the ledger has gone, and sets `error` to say so. Returns false. */
bool ledger_miss(struct ledger *ledger, GError **error);
/* Sets `error` to say that the ledger needs migrating. Returns false. */
bool ledger_refuse_old(GError **error);

#include "migration_watch.h"

#include "alertd/base/thread.h"
#include "ledger_state.h"

#define PERIOD (5 * SECOND)

struct migration_watch {
    struct ledger *ledger;
    wait_listener *on_wait;
    struct latch *done;
    pthread_t thread;
};

/* The daemons' own locks come and go, so they are no reason. */
#define REASON                                                                                     \
    "SELECT 1, 'waits for a lock held by process ' || pid, application_name"                       \
    " FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_stat_activity USING (pid)"         \
    " WHERE granted AND relnamespace = to_regnamespace('\"%s\"') AND datid = database"             \
    " AND datname = current_database() AND application_name <> 'alertd'"                           \
    " UNION ALL SELECT 2, 'waits for what older daemons are sending', '' FROM pg_stat_activity"    \
    " WHERE datname = current_database() AND application_name = 'alertd'"                          \
    " AND wait_event = 'PgSleep'"                                                                  \
    " UNION ALL SELECT 3, 'is building an index of ' || relid::regclass, ''"                       \
    " FROM pg_stat_progress_create_index JOIN pg_stat_activity a USING (pid)"                      \
    " WHERE a.datname = current_database() AND application_name = 'alertd'"                        \
    " ORDER BY 1, 2 LIMIT 1"

static char *find_reason(struct ledger *ledger)
{
    g_autofree char *sql = g_strdup_printf(REASON, ledger->settings->schema);
    g_autoptr(PGresult) rows = ledger_query(ledger, sql, NULL);
    if (PQntuples(rows) == 0)
        return g_strdup("the migration has not finished yet");
    const char *what = cell_text(rows, 0, 1), *program = PQgetvalue(rows, 0, 2);
    return *program ? g_strdup_printf("the migration %s (%s)", what, program)
                    : g_strdup_printf("the migration %s", what);
}

static void *run_watch(void *argument)
{
    struct migration_watch *watch = argument;
    g_autofree char *told = NULL;
    while (deadline_sleep(deadline_after(PERIOD, watch->done))) {
        char *reason = find_reason(watch->ledger);
        watch->on_wait(reason, g_strcmp0(reason, told) != 0);
        g_free(told);
        told = reason;
    }
    return NULL;
}

struct migration_watch *migration_watch_start(struct ledger *ledger, wait_listener *on_wait)
{
    struct migration_watch *watch = g_new(struct migration_watch, 1);
    *watch = (struct migration_watch){.ledger = ledger, .on_wait = on_wait, .done = latch_new()};
    watch->thread = thread_start("migration", run_watch, watch);
    return watch;
}

void migration_watch_join(struct migration_watch *watch)
{
    latch_set(watch->done);
    pthread_join(watch->thread, NULL);
    latch_free(watch->done);
    g_free(watch);
}

/* Runs a migration's plan beside working daemons. */
#include "alertd/base/log.h"
#include "alertd/base/outage.h"
#include "ledger_state.h"
#include "migration_watch.h"

/* Up to this size a table's indexes are built in a fraction of a second. */
#define SMALL_TABLE_BYTES (8 << 20)
#define NO_DEADLINE (365 * DAY)
/* Lets the daemons that queued behind a lock request catch up before the next. */
#define PAUSE SECOND

#define LOCK_NOT_AVAILABLE "55P03"
#define DEADLOCK "40P01"
#define NOT_ALLOWED "42501"

#define ADVICE "have the output of `alertd migrate --print` run for it"

bool ledger_check_rights(struct ledger *ledger, GError **error)
{
    const char *schema = ledger->settings->schema;
    g_autofree char *sql =
        g_strdup_printf("SELECT coalesce(has_schema_privilege(to_regnamespace('\"%s\"'), 'CREATE'),"
                        " has_database_privilege(current_database(), 'CREATE')),"
                        " (SELECT pg_has_role(tableowner, 'USAGE') FROM pg_tables"
                        "  WHERE schemaname = '%s' AND tablename = 'migration')",
                        schema, schema);
    g_autoptr(PGresult) row = ledger_query(ledger, sql, error);
    if (!row)
        return false;
    bool exists = cell_text(row, 0, 1) != NULL;
    if (cell_flag(row, 0, 0) && (!exists || cell_flag(row, 0, 1)))
        return true;
    if (exists)
        return error_set(error, ERROR_INVALID, "this role may not upgrade the ledger; " ADVICE);
    return error_set(error, ERROR_INVALID,
                     "this role may not create the ledger; give it the schema %s, or " ADVICE,
                     schema);
}

/* Whether to build indexes without locking their tables. That takes longer, and waits for every
 * older transaction in the database. So it is no use on a small ledger, nor to a daemon that finds
 * no other to send in the meantime. */
static bool choose_manner(struct ledger *ledger, bool is_daemon, bool *is_concurrent,
                          GError **error)
{
    const char *schema = ledger->settings->schema;
    g_autofree char *sql = g_strdup_printf(
        "SELECT greatest(pg_relation_size('\"%s\".delivery'), pg_relation_size('\"%s\".event')),"
        " EXISTS (SELECT FROM \"%s\".live_daemon)",
        schema, schema, schema);
    g_autoptr(PGresult) row = ledger_query(ledger, sql, error);
    *is_concurrent =
        row && cell_number(row, 0, 0) > SMALL_TABLE_BYTES && (!is_daemon || cell_flag(row, 0, 1));
    return row != NULL;
}

static GPtrArray *make_plan(struct ledger *ledger, struct progress progress, bool is_daemon,
                            GError **error)
{
    bool is_concurrent = false;
    if (progress.begun > 0 && progress.begun < LEDGER_FORMAT &&
        !choose_manner(ledger, is_daemon, &is_concurrent, error))
        return NULL;
    return migration_plan(ledger->settings->schema, progress, is_concurrent);
}

char *ledger_migration_script(struct ledger *ledger, GError **error)
{
    struct progress progress;
    if (!ledger_read_progress(ledger, &progress, error))
        return NULL;
    g_autoptr(GPtrArray) plan = make_plan(ledger, progress, false, error);
    if (!plan)
        return NULL;
    g_ptr_array_add(plan, NULL);
    return g_strjoinv("\n", (char **)plan->pdata);
}

/* An index build runs outside any transaction, so only the session's settings can free it from the
 * role's timeouts. Behind a pooler, which gives out process ids of its own, those would leak to
 * other clients. */
static bool lift_timeouts(PGconn *link, struct deadline deadline, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT set_config(name, '0', false)"
                        " FROM unnest('{statement_timeout,lock_timeout}'::text[]) name"
                        " WHERE pg_backend_pid() = %d",
                        PQbackendPID(link));
    return query_do(link, sql, deadline, error);
}

static bool run_plan(struct ledger *ledger, const GPtrArray *plan, struct deadline deadline,
                     GError **error)
{
    struct deadline soon = deadline_after(LEDGER_TIMEOUT, ledger->stop);
    struct loan loan = {ledger->server, .use = USE_LEDGER};
    bool is_well = loan_begin(&loan, soon, error) && lift_timeouts(loan.link, soon, error);
    for (guint i = 0; is_well && i < plan->len; i++)
        is_well = query_do(loan.link, plan->pdata[i], deadline, error);
    loan_close(&loan);
    return is_well;
}

static bool met_contention(const GError *failure)
{
    return query_failed_with(failure, LOCK_NOT_AVAILABLE) || query_failed_with(failure, DEADLOCK);
}

static bool give_up(struct progress progress, const GError *failure, GError **error)
{
    return error_set(error, (enum error_code)failure->code, "cannot %s the ledger: %s%s",
                     progress.begun ? "upgrade" : "create", failure->message,
                     query_failed_with(failure, NOT_ALLOWED)
                         ? "; give alertd's role a schema of its own, or " ADVICE
                         : "");
}

static bool persevere(struct ledger *ledger, struct progress progress, bool is_daemon,
                      GError **error)
{
    struct deadline deadline =
        deadline_after(ledger->is_on_trial ? LEDGER_TIMEOUT : NO_DEADLINE, ledger->stop);
    while (!progress.has_functions) {
        g_autoptr(GPtrArray) plan = make_plan(ledger, progress, is_daemon, error);
        g_autoptr(GError) failure = NULL;
        if (!plan || run_plan(ledger, plan, deadline, &failure))
            return plan != NULL;
        if (met_contention(failure))
            deadline_sleep(deadline_after(PAUSE, ledger->stop));
        else if (failure->code != ERROR_INVALID)
            return give_up(progress, failure, error);

        /* 0.1.0 creates a ledger without taking the lock, so a step may fail because it has. */
        struct progress before = progress;
        if (!ledger_read_progress(ledger, &progress, error))
            return false;
        if (!met_contention(failure) && (before.begun > 0 || progress.begun == 0))
            return give_up(before, failure, error);
    }
    return true;
}

static bool migrate(struct ledger *ledger, struct progress progress, bool is_daemon,
                    wait_listener *on_wait, GError **error)
{
    struct migration_watch *watch = migration_watch_start(ledger, on_wait);
    bool is_done = persevere(ledger, progress, is_daemon, error);
    migration_watch_join(watch);
    return is_done;
}

bool ledger_migrate_ahead(struct ledger *ledger, wait_listener *on_wait, GError **error)
{
    struct progress progress;
    return ledger_read_progress(ledger, &progress, error) &&
           migrate(ledger, progress, false, on_wait, error);
}

static void report_wait(const char *reason, bool is_new G_GNUC_UNUSED)
{
    outage_report("migration", NULL, reason, "this daemon sends nothing yet");
}

bool ledger_migrate(struct ledger *ledger, GError **error)
{
    struct progress progress;
    if (!ledger_read_progress(ledger, &progress, error))
        return false;
    if (progress.has_functions) {
        outage_end("migration", NULL);
        return true;
    }
    if (ledger->is_on_trial)
        return progress.begun > 0 ? ledger_refuse_old(error)
                                  : persevere(ledger, progress, true, error);

    instant began = clock_now();
    if (!migrate(ledger, progress, true, report_wait, error))
        return false;
    outage_end("migration", NULL);
    if (progress.begun > 0)
        LOG(LEVEL_INFO, "migrated", NUMBER("from", progress.finished), NUMBER("to", LEDGER_FORMAT),
            NUMBER("took_ms", clock_now() - began));
    return true;
}

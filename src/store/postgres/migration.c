/* Runs a migration's plan, for as long as that takes. */
#include "alertd/base/log.h"
#include "alertd/base/outage.h"
#include "ledger_state.h"
#include "migration_watch.h"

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

char *ledger_migration_script(struct ledger *ledger, GError **error)
{
    struct progress progress;
    if (!ledger_read_progress(ledger, &progress, error))
        return NULL;
    g_autoptr(GPtrArray) plan = migration_plan(ledger->settings->schema, progress);
    g_ptr_array_add(plan, NULL);
    return g_strjoinv("\n", (char **)plan->pdata);
}

static bool run_plan(struct ledger *ledger, const GPtrArray *plan, struct deadline deadline,
                     GError **error)
{
    struct deadline soon = deadline_after(LEDGER_TIMEOUT, ledger->stop);
    struct loan loan = {ledger->server, .use = USE_LEDGER};
    bool is_well = loan_begin(&loan, soon, error);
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
                     progress.format ? "upgrade" : "create", failure->message,
                     query_failed_with(failure, NOT_ALLOWED)
                         ? "; give alertd's role a schema of its own, or " ADVICE
                         : "");
}

static bool persevere(struct ledger *ledger, struct progress progress, GError **error)
{
    struct deadline deadline =
        deadline_after(ledger->is_on_trial ? LEDGER_TIMEOUT : NO_DEADLINE, ledger->stop);
    g_autoptr(GPtrArray) plan = migration_plan(ledger->settings->schema, progress);
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (run_plan(ledger, plan, deadline, &failure))
            return true;
        if (!met_contention(failure))
            return give_up(progress, failure, error);
        deadline_sleep(deadline_after(PAUSE, ledger->stop));
    }
}

static bool migrate(struct ledger *ledger, struct progress progress, wait_listener *on_wait,
                    GError **error)
{
    struct migration_watch *watch = migration_watch_start(ledger, on_wait);
    bool is_done = persevere(ledger, progress, error);
    migration_watch_join(watch);
    return is_done;
}

bool ledger_migrate_ahead(struct ledger *ledger, wait_listener *on_wait, GError **error)
{
    struct progress progress;
    return ledger_read_progress(ledger, &progress, error) &&
           migrate(ledger, progress, on_wait, error);
}

static void report_wait(const char *reason, bool is_new G_GNUC_UNUSED)
{
    outage_report("migration", NULL, reason, "this daemon sends nothing yet");
}

bool ledger_migrate(struct ledger *ledger, bool may_create, GError **error)
{
    struct progress progress;
    if (!ledger_read_progress(ledger, &progress, error))
        return false;
    if (progress.has_functions) {
        outage_end("migration", NULL);
        return true;
    }
    if (progress.format == 0 && !may_create)
        return ledger_miss(ledger, error);
    ledger->is_missing = false;
    if (ledger->is_on_trial)
        return progress.format > 0 ? ledger_refuse_old(error) : persevere(ledger, progress, error);

    instant began = clock_now();
    if (!migrate(ledger, progress, report_wait, error))
        return false;
    outage_end("migration", NULL);
    if (progress.format > 0)
        LOG(LEVEL_INFO, "migrated", NUMBER("from", progress.format), NUMBER("to", LEDGER_FORMAT),
            NUMBER("took_ms", clock_now() - began));
    return true;
}

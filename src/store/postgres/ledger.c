#include "ledger_call.h"

#include "database.h"

#include <stdatomic.h>
#include <string.h>

#define CONNECTIONS 4
#define TIMEOUT (10 * SECOND)
#define CONFLICT_TRIES 5
#define CONFLICT "40" /* a deadlock or a serialization failure */
#define SERIALIZATION_FAILURE "40001"
#define DATA_EXCEPTION "22"

/* The build turns each folder of sql/migrations into a list of bytes. */
static const unsigned char migration_1[] = {
#include "migration_001.inc"
};
static const unsigned char *const migrations[LEDGER_VERSION] = {migration_1};

struct ledger {
    const struct postgres_settings *settings;
    const struct latch *stop;
    struct database *database;
    _Atomic millis clock_offset; /* from this machine's instants to PostgreSQL's time */
    atomic_bool sets_isolation;  /* the database's default has proved stricter */
    bool is_on_trial;
};

struct ledger *ledger_new(const struct postgres_settings *settings, const struct latch *stop,
                          GError **error)
{
    if (!dial_check_url(settings->url, error)) {
        g_prefix_error(error, "[postgres] url: ");
        return NULL;
    }
    struct server server = {settings->url, settings->password, .must_be_primary = true};
    struct ledger *ledger = g_new0(struct ledger, 1);
    ledger->settings = settings;
    ledger->stop = stop;
    ledger->database = database_new(server, CONNECTIONS, NULL);
    ledger_set_clock(ledger, clock_wall());
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    database_free(ledger->database);
    g_free(ledger);
}

void ledger_set_clock(struct ledger *ledger, wall_time now)
{
    ledger->clock_offset = now - clock_now() - 1;
}

wall_time ledger_now(const struct ledger *ledger)
{
    return clock_now() + ledger->clock_offset;
}

void ledger_set_on_trial(struct ledger *ledger, bool is_on_trial)
{
    ledger->is_on_trial = is_on_trial;
}

/* The functions count on READ COMMITTED. Asking for it costs two more round trips. */
static PGresult *run_read_committed(PGconn *link, const char *sql, const struct params *params,
                                    struct deadline deadline, GError **error)
{
    if (!query_do(link,
                  "BEGIN ISOLATION LEVEL READ COMMITTED;"
                  " SET LOCAL idle_in_transaction_session_timeout = '10s'",
                  deadline, error))
        return NULL;
    g_autoptr(PGresult) rows = query_run(link, sql, params, deadline, error);
    return rows && query_do(link, "COMMIT", deadline, error) ? g_steal_pointer(&rows) : NULL;
}

static PGresult *try_once(struct ledger *ledger, const char *sql, const struct params *params,
                          GError **error)
{
    struct deadline deadline = deadline_after(TIMEOUT, ledger->stop);
    PGconn *link = database_borrow(ledger->database, deadline, error);
    if (!link)
        return NULL;
    PGresult *rows = params && ledger->sets_isolation
                         ? run_read_committed(link, sql, params, deadline, error)
                         : query_run(link, sql, params, deadline, error);
    database_return(ledger->database, link, rows != NULL);
    return rows;
}

bool postgres_refused_a_value(const GError *error)
{
    return query_failed_with(error, DATA_EXCEPTION);
}

static PGresult *run(struct ledger *ledger, const char *sql, const struct params *params,
                     GError **error)
{
    instant began = clock_now();
    GError *failure = NULL;
    PGresult *rows;
    int tries = 0;
    do {
        g_clear_error(&failure);
        rows = try_once(ledger, sql, params, &failure);
        if (failure && query_failed_with(failure, SERIALIZATION_FAILURE))
            ledger->sets_isolation = true;
    } while (failure && query_failed_with(failure, CONFLICT) && ++tries < CONFLICT_TRIES);

    /* A migration that lost the race to another daemon's is no outage either. */
    bool is_news = !failure || failure->code != ERROR_INVALID ||
                   (params && !postgres_refused_a_value(failure));
    if (is_news && !ledger->is_on_trial)
        database_report(ledger->database, began, failure);
    if (failure)
        g_propagate_error(error, failure);
    return rows;
}

PGresult *ledger_call(struct ledger *ledger, const char *function, const struct params *params,
                      GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM \"%s\".%s(", ledger->settings->schema, function);
    for (guint i = 1; params && i <= params->values->len; i++)
        g_string_append_printf(sql, "%s$%u", i > 1 ? "," : "", i);
    g_string_append_c(sql, ')');
    return run(ledger, sql->str, params, error);
}

bool ledger_do(struct ledger *ledger, const char *function, const struct params *params,
               GError **error)
{
    g_autoptr(PGresult) rows = ledger_call(ledger, function, params, error);
    return rows != NULL;
}

bool ledger_version(struct ledger *ledger, int *version, GError **error)
{
    const char *schema = ledger->settings->schema;
    g_autofree char *look =
        g_strdup_printf("SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint,"
                        " EXISTS (SELECT FROM pg_tables"
                        " WHERE schemaname = '%s' AND tablename = 'migration')",
                        schema);
    g_autoptr(PGresult) found = run(ledger, look, NULL, error);
    if (!found)
        return false;
    ledger_set_clock(ledger, cell_number(found, 0, 0));
    *version = 0;
    if (!cell_flag(found, 0, 1))
        return true;

    g_autofree char *read = g_strdup_printf("SELECT max(version) FROM \"%s\".migration", schema);
    g_autoptr(PGresult) latest = run(ledger, read, NULL, error);
    if (!latest)
        return false;
    *version = (int)cell_number(latest, 0, 0);
    return *version <= LEDGER_VERSION ||
           error_set(error, ERROR_INVALID,
                     "the ledger has format %d, and this release knows only %d; upgrade alertd",
                     *version, LEDGER_VERSION);
}

bool ledger_check_rights(struct ledger *ledger, GError **error)
{
    const char *schema = ledger->settings->schema;
    g_autofree char *ask =
        g_strdup_printf("SELECT coalesce(has_schema_privilege(to_regnamespace('\"%s\"'), 'CREATE'),"
                        " has_database_privilege(current_database(), 'CREATE'))",
                        schema);
    g_autoptr(PGresult) answer = run(ledger, ask, NULL, error);
    return answer && (cell_flag(answer, 0, 0) ||
                      error_set(error, ERROR_INVALID,
                                "this role may not create the ledger; give it the schema %s, or "
                                "have the output of `alertd migrate --print` run for it",
                                schema));
}

char *ledger_migration_script(const struct postgres_settings *settings, int version)
{
    /* CREATE SCHEMA IF NOT EXISTS would need the right to create one even where it exists. */
    GString *script = g_string_new(NULL);
    g_string_printf(script,
                    "BEGIN;\n"
                    "DO $$ BEGIN\n"
                    "    IF to_regnamespace('\"%s\"') IS NULL THEN CREATE SCHEMA \"%s\"; END IF;\n"
                    "END $$;\n"
                    "SET LOCAL search_path = \"%s\";\n\n",
                    settings->schema, settings->schema, settings->schema);
    for (int i = version; i < LEDGER_VERSION; i++)
        g_string_append(script, (const char *)migrations[i]);
    return g_string_free(g_string_append(script, "COMMIT;\n"), false);
}

bool ledger_migrate(struct ledger *ledger, GError **error)
{
    int version;
    if (!ledger_version(ledger, &version, error))
        return false;
    if (version == LEDGER_VERSION)
        return true;

    g_autofree char *script = ledger_migration_script(ledger->settings, version);
    g_autoptr(GError) failure = NULL;
    PQclear(run(ledger, script, NULL, &failure));
    /* Of several that try at once, all but the first fail. */
    if (!failure || (ledger_version(ledger, &version, NULL) && version == LEDGER_VERSION))
        return true;
    return error_set(error, (enum error_code)failure->code, "cannot create the ledger: %s%s",
                     failure->message,
                     failure->code == ERROR_INVALID
                         ? "; give alertd's role a schema of its own, or have the output of "
                           "`alertd migrate --print` run for it"
                         : "");
}

#include "ledger_call.h"

#include "function_set.h"
#include "ledger_state.h"

#define CONNECTIONS 4
#define SLOW_TIMEOUT (5 * MINUTE)
#define CONFLICT_TRIES 5
#define CONFLICT "40" /* a deadlock or a serialization failure */
#define SERIALIZATION_FAILURE "40001"
#define DATA_EXCEPTION "22"

struct ledger *ledger_new(const struct postgres_settings *settings, const struct latch *stop,
                          GError **error)
{
    if (!dial_check_url(settings->url, error)) {
        g_prefix_error(error, "[postgres] url: ");
        return NULL;
    }
    struct ledger *ledger = g_new0(struct ledger, 1);
    ledger->settings = settings;
    ledger->stop = stop;
    ledger->server = (struct server){settings->url, settings->password, .must_be_primary = true};
    ledger->database = database_new(ledger->server, CONNECTIONS, NULL);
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

bool ledger_take_failure(struct ledger *ledger)
{
    return atomic_exchange(&ledger->has_failed, false);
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
                          millis timeout, GError **error)
{
    struct deadline deadline = deadline_after(timeout, ledger->stop);
    enum use asked = timeout == SLOW_TIMEOUT ? USE_SLOW : USE_REQUEST;
    struct loan loan = database_loan(ledger->database, ledger->is_on_trial ? asked : USE_LEDGER);
    if (!loan_begin(&loan, deadline, error))
        return NULL;
    PGresult *rows = params && ledger->sets_isolation
                         ? run_read_committed(loan.link, sql, params, deadline, error)
                         : query_run(loan.link, sql, params, deadline, error);
    loan_end(&loan, rows != NULL);
    return rows;
}

bool postgres_refused_a_value(const GError *error)
{
    return query_failed_with(error, DATA_EXCEPTION);
}

static PGresult *run(struct ledger *ledger, const char *sql, const struct params *params,
                     millis timeout, GError **error)
{
    instant began = clock_now();
    GError *failure = NULL;
    PGresult *rows;
    int tries = 0;
    do {
        g_clear_error(&failure);
        rows = try_once(ledger, sql, params, timeout, &failure);
        if (failure && query_failed_with(failure, SERIALIZATION_FAILURE))
            ledger->sets_isolation = true;
    } while (failure && query_failed_with(failure, CONFLICT) && ++tries < CONFLICT_TRIES);

    /* A refused value, or a ledger that may not be read, says nothing about the server. */
    bool tells_of_server = !failure || failure->code != ERROR_INVALID ||
                           (params && !postgres_refused_a_value(failure));
    if (tells_of_server && !ledger->is_on_trial)
        database_report(ledger->database, began, failure);
    if (failure) {
        ledger->has_failed = true;
        g_propagate_error(error, failure);
    }
    return rows;
}

PGresult *ledger_query(struct ledger *ledger, const char *sql, GError **error)
{
    return run(ledger, sql, NULL, LEDGER_TIMEOUT, error);
}

/* What was sent must still be recorded, or the newer daemons would send it again. */
static bool only_winds_down(const char *function)
{
    static const char *const names[] = {"record_opt_out_requests", "settle", "leave", NULL};
    return g_strv_contains(names, function);
}

static PGresult *call(struct ledger *ledger, const char *function, const struct params *params,
                      millis timeout, GError **error)
{
    if (ledger->is_too_new && !only_winds_down(function)) {
        error_set(error, ERROR_UNREACHABLE, "the ledger is too new; upgrade alertd");
        return NULL;
    }
    if (ledger->is_missing) {
        error_set(error, ERROR_UNREACHABLE, "the ledger is gone or incomplete");
        return NULL;
    }
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM \"%s\".%s_%s(", ledger->settings->schema, function,
                    function_set_hash());
    for (guint i = 1; params && i <= params->values->len; i++)
        g_string_append_printf(sql, "%s$%u", i > 1 ? "," : "", i);
    g_string_append_c(sql, ')');
    return run(ledger, sql->str, params, timeout, error);
}

PGresult *ledger_call(struct ledger *ledger, const char *function, const struct params *params,
                      GError **error)
{
    return call(ledger, function, params, LEDGER_TIMEOUT, error);
}

PGresult *ledger_call_slow(struct ledger *ledger, const char *function, const struct params *params,
                           GError **error)
{
    return call(ledger, function, params, SLOW_TIMEOUT, error);
}

bool ledger_do(struct ledger *ledger, const char *function, const struct params *params,
               GError **error)
{
    g_autoptr(PGresult) rows = ledger_call(ledger, function, params, error);
    return rows != NULL;
}

#include "reading.h"

#include <inttypes.h>
#include <string.h>

/* For connecting, and for the server to enforce the timeout before alertd does. */
#define GRACE (10 * SECOND)
#define READ_ONLY "25006"

void reading_end(struct reading *reading)
{
    if (reading->link) {
        bool is_running = PQtransactionStatus(reading->link) == PQTRANS_ACTIVE;
        if (is_running)
            dial_cancel(reading->link);
        struct deadline deadline = deadline_after(GRACE, reading->deadline.stop);
        bool is_sound = !is_running && query_do(reading->link, "ROLLBACK", deadline, NULL);
        database_return(reading->database, reading->link, is_sound);
    }
    PQclear(reading->description);
    g_clear_pointer(&reading->columns, columns_free);
}

static bool open_transaction(struct reading *reading, GError **error)
{
    reading->link =
        database_borrow(reading->database, deadline_after(GRACE, reading->deadline.stop), error);
    if (!reading->link)
        return false;
    /* A serializable reader could make the application's writes fail. The second timeout keeps a
     * frozen alertd from holding locks. A SQL_ASCII database would fail the whole query over one
     * value that is not UTF-8. */
    bool is_raw = g_strcmp0(PQparameterStatus(reading->link, "server_encoding"), "SQL_ASCII") == 0;
    g_autofree char *begin =
        g_strdup_printf("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY;"
                        " SET LOCAL statement_timeout = %" PRId64 ";"
                        " SET LOCAL idle_in_transaction_session_timeout = %" PRId64 ";%s",
                        MIN(reading->rule->query_timeout, INT32_MAX), GRACE,
                        is_raw ? " SET LOCAL client_encoding = SQL_ASCII" : "");
    return query_do(reading->link, begin, deadline_after(GRACE, reading->deadline.stop), error);
}

/* To the ledger this refusal means a standby; here, that the query has tried to write. */
static void blame_writes(GError **error)
{
    if (error && query_failed_with(*error, READ_ONLY))
        (*error)->code = ERROR_INVALID;
}

bool reading_begin(struct reading *reading, struct database *database, const struct rule *rule,
                   const struct latch *stop, GError **error)
{
    *reading = (struct reading){
        .rule = rule,
        .database = database,
        .deadline = deadline_after(rule->query_timeout + GRACE, stop),
    };
    instant began = clock_now();
    GError *failure = NULL;
    open_transaction(reading, &failure);
    database_report(reading->database, began, failure);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }

    /* With parameters, even none, the server refuses a second statement. */
    OWNED(params) none = params_new();
    g_autofree char *sql = statement_describe(rule);
    reading->description = query_run(reading->link, sql, none, reading->deadline, error);
    if (reading->description)
        reading->columns = statement_columns(reading->description, error);
    else
        blame_writes(error);
    return reading->columns != NULL;
}

struct filling {
    struct spool *spool;
    const char **values;
};

static bool add_row(void *context, const PGresult *row, GError **error)
{
    struct filling *filling = context;
    int count = spool_columns(filling->spool)->count;
    for (int i = 0; i < count; i++)
        filling->values[i] = cell_text(row, 0, i);
    return spool_add(filling->spool, filling->values, cell_flag(row, 0, count),
                     cell_number(row, 0, count + 1), error);
}

struct spool *reading_select(struct reading *reading, enum selection selection, int searched,
                             const struct params *params, GError **error)
{
    g_autofree char *sql = statement_select(reading->rule, reading->description, reading->columns,
                                            selection, searched);
    struct filling filling = {spool_new(reading->columns),
                              g_new(const char *, (size_t)reading->columns->count)};
    if (!query_stream(reading->link, sql, params, add_row, &filling, reading->deadline, error)) {
        blame_writes(error);
        g_clear_pointer(&filling.spool, spool_free);
    }
    g_free(filling.values);
    return filling.spool;
}

bool reading_is_indexed(struct reading *reading, bool *is_indexed, GError **error)
{
    /* A small table is read whole even if it has an index, unless that is forbidden. */
    if (!query_do(reading->link, "SET LOCAL enable_seqscan = off", reading->deadline, error))
        return false;
    bool is_uuid = reading->columns->at[reading->columns->id].kind == COLUMN_UUID;
    OWNED(params) params = params_new();
    list_text(params_list(params), is_uuid ? "00000000-0000-0000-0000-000000000001" : "1");
    g_autofree char *select =
        statement_select(reading->rule, reading->description, reading->columns, SELECT_BY_ID, -1);
    g_autofree char *sql = g_strconcat("EXPLAIN ", select, NULL);
    g_autoptr(PGresult) plan = query_run(reading->link, sql, params, reading->deadline, error);
    *is_indexed = false;
    for (int row = 0; row < PQntuples(plan); row++) {
        const char *condition = strstr(cell_text(plan, row, 0), "Index Cond:");
        *is_indexed |= condition && strstr(condition, "= ANY (");
    }
    return plan != NULL;
}

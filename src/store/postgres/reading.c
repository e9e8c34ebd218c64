#include "reading.h"

#include "alertd/base/outage.h"
#include "query_copy.h"

#include <inttypes.h>
#include <poll.h>

/* For connecting, and for the server to enforce the timeout before alertd does. */
#define GRACE (10 * SECOND)
/* Describing a query reads no row, so only a lock can make it take this long. */
#define LOCKED_AFTER (2 * SECOND)
#define LOCKED "the query cannot start: another session has locked a table that it reads"
/* A statement that is silent for this long is slow, and may have to give up its connection. */
#define SLOW_AFTER SECOND

struct deadline reading_deadline(const struct reading *reading)
{
    return (struct deadline){reading->ends_at + GRACE, reading->reader->stop};
}

static void forget_query(struct described_query *query)
{
    g_clear_pointer(&query->text, g_free);
    g_clear_pointer(&query->description, PQclear);
    g_clear_pointer(&query->columns, columns_free);
}

void reading_end(struct reading *reading)
{
    struct loan *loan = &reading->loan;
    struct deadline deadline = deadline_after(GRACE, reading->reader->stop);
    if (PQtransactionStatus(loan->link) == PQTRANS_ACTIVE)
        loan_close(loan);
    else if (loan->link)
        loan_end(loan, query_do(loan->link, "ROLLBACK", deadline, NULL));
    forget_query(&reading->query);
}

static bool open_transaction(struct reading *reading, GError **error)
{
    /* A serializable reader could make the application's writes fail. The second timeout keeps a
     * frozen alertd from holding locks. A SQL_ASCII database would fail the whole query over one
     * value that is not UTF-8. */
    PGconn *link = reading->loan.link;
    bool is_raw = g_strcmp0(PQparameterStatus(link, "server_encoding"), "SQL_ASCII") == 0;
    g_autofree char *begin =
        g_strdup_printf("%sBEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY;"
                        " SET LOCAL DateStyle = ISO; SET LOCAL statement_timeout = %" PRId64 ";"
                        " SET LOCAL idle_in_transaction_session_timeout = %" PRId64 ";%s",
                        PQtransactionStatus(link) == PQTRANS_INERROR ? "ROLLBACK; " : "",
                        MIN(reading->terms.timeout, INT32_MAX), GRACE,
                        is_raw ? " SET LOCAL client_encoding = SQL_ASCII" : "");
    return query_do(link, begin, deadline_after(GRACE, reading->reader->stop), error);
}

static bool connect_and_open(struct reading *reading, enum use use, GError **error)
{
    struct database *database = reading->reader->database;
    reading->loan = database_loan(database, use);
    if (!loan_await(&reading->loan, reading_deadline(reading), error))
        return false;
    instant began = clock_now();
    /* Its time runs from its first connection. */
    if (use == USE_QUERY)
        reading->ends_at = began + reading->terms.timeout;
    GError *failure = NULL;
    if (loan_connect(&reading->loan, deadline_after(GRACE, reading->reader->stop), &failure))
        open_transaction(reading, &failure);
    if (!reading->reader->is_interactive)
        database_report(database, began, failure);
    reading->blames_database = failure != NULL;
    if (failure)
        g_propagate_error(error, failure);
    return !reading->blames_database;
}

/* Whether the statement that was sent is still running after this long. */
static bool is_silent_for(const struct reading *reading, millis length)
{
    struct deadline deadline = deadline_after(length, reading->reader->stop);
    return deadline.at < reading_deadline(reading).at &&
           !query_await(reading->loan.link, deadline, NULL) && clock_now() >= deadline.at;
}

enum statement_kind {
    DESCRIPTION,
    AT_ONCE,
    ROW_BY_ROW
};

static bool send_statement(struct reading *reading, const char *sql, const struct params *params,
                           enum statement_kind kind, GError **error)
{
    bool has_failed = PQtransactionStatus(reading->loan.link) == PQTRANS_INERROR;
    if ((has_failed && !open_transaction(reading, error)) ||
        !query_send(reading->loan.link, sql, params, error))
        return false;
    if (kind == ROW_BY_ROW)
        PQsetSingleRowMode(reading->loan.link);
    return true;
}

static bool yield(struct reading *reading, GError **error)
{
    loan_close(&reading->loan);
    return connect_and_open(reading, USE_SLOW, error);
}

static void report_stuck(const struct reading *reading, enum statement_kind kind)
{
    g_autofree char *overdue = g_strdup_printf(
        "the query has not answered in %s", clock_format_length(reading->terms.overdue_after).text);
    outage_report("query", reading->reader->rule->name, kind == DESCRIPTION ? LOCKED : overdue,
                  "its alerts and deliveries wait");
}

/* Sends a statement, and waits for its first answer. One that is stuck is an outage of the rule's
 * query. One that must give its connection to others starts again among the slow ones. */
static bool start(struct reading *reading, const char *sql, const struct params *params,
                  enum statement_kind kind, GError **error)
{
    struct reader *reader = reading->reader;
    millis patience = kind == DESCRIPTION ? LOCKED_AFTER : reading->terms.overdue_after;
    millis silence = 0, restarted_at = 0;
    bool is_stuck = false;
    bool is_sent = send_statement(reading, sql, params, kind, error);
    while (is_sent && is_silent_for(reading, SLOW_AFTER)) {
        silence += SLOW_AFTER;
        if (silence >= patience && !reader->is_interactive) {
            reader->stuck += !is_stuck;
            is_stuck = true;
            report_stuck(reading, kind);
        } else if (silence >= patience && kind == DESCRIPTION) {
            return error_set(error, ERROR_UNREACHABLE, LOCKED);
        }
        if (!loan_prolong(&reading->loan,
                          kind == DESCRIPTION && silence - restarted_at >= LOCKED_AFTER)) {
            restarted_at = silence;
            is_sent = yield(reading, error) && send_statement(reading, sql, params, kind, error);
        }
    }
    reader->stuck -= is_stuck;
    reading->was_locked_out |= is_stuck && kind == DESCRIPTION;
    return is_sent;
}

static void end_outage(const struct reader *reader)
{
    if (!reader->is_interactive && reader->stuck == 0)
        outage_end("query", reader->rule->name);
}

static PGresult *collect(struct reading *reading, row_handler *on_row, void *context,
                         GError **error)
{
    PGresult *last =
        query_collect(reading->loan.link, on_row, context, reading_deadline(reading), error);
    query_blame_writes(error);
    return last;
}

static PGresult *describe(struct reading *reading, GError **error)
{
    /* With parameters, even none, the server refuses a second statement. */
    OWNED(params) none = params_new();
    g_autofree char *sql = statement_describe(reading->query.text);
    PGresult *description =
        start(reading, sql, none, DESCRIPTION, error) ? collect(reading, NULL, NULL, error) : NULL;
    if (description && reading->was_locked_out)
        end_outage(reading->reader);
    return description;
}

/* Takes over `text`. */
static bool set_query(struct reading *reading, char *text, GError **error)
{
    struct described_query *query = &reading->query;
    forget_query(query);
    query->text = text;
    query->description = describe(reading, error);
    if (query->description)
        query->columns = statement_columns(query->description, reading->reader->rule,
                                           reading->terms.needs_amounts, error);
    if (query->columns)
        query->columns->zone = g_strdup(PQparameterStatus(reading->loan.link, "TimeZone"));
    return query->columns != NULL;
}

static bool read_clock(struct reading *reading, GError **error)
{
    g_autoptr(PGresult) now = query_run(
        reading->loan.link, "SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint",
        NULL, reading_deadline(reading), error);
    if (!now)
        return false;
    reading->now = cell_number(now, 0, 0);
    reading->reader->clock_offset = reading->now - clock_now();
    return true;
}

bool reading_begin(struct reading *reading, struct reader *reader, struct reading_terms terms,
                   GError **error)
{
    const struct rule *rule = reader->rule;
    *reading = (struct reading){
        .reader = reader,
        .terms = terms,
        .ends_at = clock_now() + terms.timeout,
        .query.rule = rule,
    };
    bool needs_clock = rule->warn_before || rule->policy.kind != RULE_BALANCE;
    return connect_and_open(reading, USE_QUERY, error) &&
           (!needs_clock || read_clock(reading, error)) &&
           set_query(reading, statement_trim(rule->query), error);
}

bool reading_narrow(struct reading *reading, GError **error)
{
    reading->query.is_unordered = true;
    return set_query(reading, statement_narrow(&reading->query), error);
}

static PGresult *run(struct reading *reading, const char *sql, const struct params *params,
                     GError **error)
{
    return start(reading, sql, params, AT_ONCE, error) ? collect(reading, NULL, NULL, error) : NULL;
}

struct filling {
    struct reading *reading;
    struct spool *spool;
    GByteArray *block;
    bool may_miss_twins;
    const char **values; /* room for one row */
    instant slow_at;
    bool must_yield;
};

static bool add_values(void *context, const char *const *values, GError **error)
{
    struct filling *filling = context;
    struct columns *columns = spool_columns(filling->spool);
    const char *is_due = values[columns->count];
    const char *alerted_at = values[columns->count + 1];
    const char *period = values[columns->count + 2];
    g_byte_array_set_size(filling->block, 0);
    struct account *account =
        account_append(filling->block, columns, values, is_due && *is_due == 't');
    account->last_alerted_at = alerted_at ? g_ascii_strtoll(alerted_at, NULL, 10) : 0;
    if (period)
        account_set_period(account, g_ascii_strtoll(period, NULL, 10), filling->reading->now);
    account->may_have_twin = filling->may_miss_twins;
    return spool_add(filling->spool, account, error);
}

/* Rows that trickle in, or stop coming, make a statement slow too. */
static bool await_rows(void *context, GError **error)
{
    struct filling *filling = context;
    struct loan *loan = &filling->reading->loan;
    struct deadline deadline = reading_deadline(filling->reading);
    if (clock_now() >= filling->slow_at) {
        filling->slow_at = clock_now() + SLOW_AFTER;
        filling->must_yield = !loan_prolong(loan, false);
    }
    if (filling->must_yield)
        return false;
    deadline_wait((struct deadline){MIN(deadline.at, filling->slow_at), deadline.stop},
                  PQsocket(loan->link), POLLIN, NULL);
    return deadline_check(deadline, error);
}

static bool add_row(void *context, const PGresult *row, GError **error)
{
    struct filling *filling = context;
    for (int i = 0; i < PQnfields(row); i++)
        filling->values[i] = cell_text(row, 0, i);
    return add_values(filling, filling->values, error);
}

static bool fill(struct reading *reading, const char *sql, const struct params *params,
                 struct filling *filling, GError **error)
{
    int count = reading->query.columns->count + STATEMENT_EXTRAS;
    /* COPY is much the faster, but takes no parameters. */
    if (params->values->len == 0) {
        g_autofree char *copy = g_strdup_printf("COPY (%s) TO STDOUT", sql);
        bool is_done = start(reading, copy, params, AT_ONCE, error) &&
                       query_collect_copy(reading->loan.link, count, add_values, await_rows,
                                          filling, reading_deadline(reading), error);
        query_blame_writes(error);
        return is_done;
    }
    if (!start(reading, sql, params, ROW_BY_ROW, error))
        return false;
    filling->values = g_new(const char *, (size_t)count);
    g_autoptr(PGresult) end = collect(reading, add_row, filling, error);
    g_free(filling->values);
    return end != NULL;
}

struct spool *reading_select(struct reading *reading, const struct selection *selection,
                             GError **error)
{
    OWNED(params) params = params_new();
    g_autofree char *sql = statement_select(&reading->query, selection, params);
    g_autoptr(GByteArray) block = g_byte_array_new();
    bool is_filtered = selection->only_due || selection->column;
    struct filling filling;
    do {
        OWNED(spool) spool = spool_new(reading->query.columns);
        filling = (struct filling){reading, spool, block,
                                   .may_miss_twins = is_filtered && !reading->query.has_unique_ids,
                                   .slow_at = clock_now() + SLOW_AFTER};
        if (fill(reading, sql, params, &filling, error)) {
            end_outage(reading->reader);
            return g_steal_pointer(&spool);
        }
    } while (filling.must_yield && yield(reading, error));
    return NULL;
}

PGresult *reading_median(struct reading *reading, const struct selection *selection, GError **error)
{
    OWNED(params) params = params_new();
    g_autofree char *sql = statement_median(&reading->query, selection, params);
    return run(reading, sql, params, error);
}

PGresult *reading_explain(struct reading *reading, const char *sql, const struct params *params,
                          GError **error)
{
    g_autofree char *explain = g_strconcat("EXPLAIN ", sql, NULL);
    return run(reading, explain, params, error);
}

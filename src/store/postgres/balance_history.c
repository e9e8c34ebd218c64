#include "alertd/store/balance_history.h"

#include "alertd/core/amount.h"
#include "loan.h"
#include "source_link.h"
#include "statement.h"
#include "types.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CONNECT_TIMEOUT (10 * SECOND)
#define PLAIN_NUMBER "'^ *[-+]?[0-9]+([.][0-9]+)? *$'"
#define MILLIS(time)                                                                               \
    "CASE WHEN isfinite(" time ") THEN"                                                            \
    " round(date_part('epoch', " time "::timestamptz) * 1000)::bigint END"

/* The columns of `history`, and of the statement around it. */
enum {
    ID,
    AT,
    BALANCE,
    RESETS_AT, /* which may be missing */
    NEEDED,
    UNREADABLE_ID = NEEDED
};

static bool has_numeric_id(const struct columns *columns)
{
    enum column_kind kind = columns->at[columns->id].kind;
    return kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL;
}

int balance_history_compare_ids(const struct columns *columns, const char *left, const char *right)
{
    if (has_numeric_id(columns) && amount_is_valid(left) && amount_is_valid(right))
        return amount_compare(left, right);
    return strcmp(left, right);
}

static bool find_columns(const PGresult *description, enum rule_kind kind, int indexes[NEEDED],
                         GError **error)
{
    const char *const names[NEEDED] = {"id", "at", names_of_kind(kind)->balance, "resets_at"};
    for (int i = 0; i < NEEDED; i++) {
        int count = 0;
        indexes[i] = -1;
        for (int j = 0; j < PQnfields(description); j++) {
            if (g_ascii_strcasecmp(PQfname(description, j), names[i]) == 0) {
                indexes[i] = j;
                count++;
            }
        }
        if (count > 1 || (count == 0 && i != RESETS_AT))
            return error_set(error, ERROR_INVALID,
                             "it has %s column %s; it must select id, at and %s",
                             count ? "more than one" : "no", names[i], names[BALANCE]);
        if (count && (i == AT || i == RESETS_AT) && !type_is_time(PQftype(description, indexes[i])))
            return error_set(
                error, ERROR_INVALID,
                "its column %s is no timestamp or date; cast it, or use to_timestamp()", names[i]);
    }
    return true;
}

/* As text, 10 would sort before 9. */
static const char *order_of_balance(Oid type)
{
    return type == TYPE_TEXT || type == TYPE_VARCHAR ? "CASE WHEN balance ~ " PLAIN_NUMBER
                                                       " THEN balance::numeric END"
                                                     : "balance";
}

/* The id in the type of the rule's own, or NULL if it cannot be one. */
static const char *key_of(const struct columns *columns, Oid type)
{
    if (has_numeric_id(columns))
        return type == TYPE_INT8 || type == TYPE_INT4 || type == TYPE_INT2
                   ? "id"
                   : "CASE WHEN id::text ~ " PLAIN_NUMBER " THEN trim_scale(id::text::numeric) END";
    if (columns->at[columns->id].kind == COLUMN_UUID)
        return type == TYPE_UUID ? "id"
                                 : "CASE WHEN trim(id::text) ~* '^([0-9a-f]{4}-?){7}[0-9a-f]{4}$'"
                                   " THEN trim(id::text)::uuid END";
    return "id::text COLLATE \"C\"";
}

static char *select_sorted(const struct history_request *request, const char *query,
                           const PGresult *description, const int indexes[NEEDED])
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < PQnfields(description); i++)
        g_string_append_printf(names, "%sc%d", i ? ", " : "", i);
    const char *key = key_of(request->columns, PQftype(description, indexes[ID]));
    /* The cast lets an index on the history's id serve. */
    g_autofree char *is_id =
        g_strdup_printf("(%s) = $1::%s", key, statement_id_type(request->columns));
    g_autofree char *reset = indexes[RESETS_AT] < 0 ? g_strdup("NULL::date")
                                                    : g_strdup_printf("c%d", indexes[RESETS_AT]);
    return g_strdup_printf(
        "SELECT %s, " MILLIS("at") ", balance, " MILLIS(
            "resets_at") ","
                         " CASE WHEN (%s) IS NULL THEN id::text END"
                         " FROM (SELECT c%d AS id, c%d AS at, c%d%s AS balance, %s AS resets_at"
                         " FROM (%s\n) h(%s)) past"
                         " WHERE %s ORDER BY 1, 2, %s%s",
        key, key, indexes[ID], indexes[AT], indexes[BALANCE],
        statement_is_money(description, indexes[BALANCE]) ? "::numeric" : "", reset, query,
        names->str, request->only_id ? is_id : "true",
        order_of_balance(PQftype(description, indexes[BALANCE])),
        request->rule->policy.kind == RULE_QUOTA ? " DESC NULLS LAST" : "");
}

struct stream {
    const struct history_request *request;
    GString *last_id, *balance;
    wall_time last_at;
};

static const char *flaw_of(const PGresult *cells, const struct past_balance *row)
{
    if (!row->id || !*row->id)
        return "the id is NULL or empty";
    if (PQgetisnull(cells, 0, ID))
        return "no account can have this id";
    if (PQgetisnull(cells, 0, AT))
        return "the time is NULL or infinite";
    if (!row->balance)
        return "the balance is NULL";
    return amount_is_valid(row->balance) && isfinite(row->amount) ? NULL
                                                                  : "the balance is not a number";
}

static bool pass_on(void *context, const PGresult *cells, GError **error)
{
    struct stream *stream = context;
    struct past_balance row = {
        .id = cell_text(cells, 0, PQgetisnull(cells, 0, ID) ? UNREADABLE_ID : ID),
        .at = cell_number(cells, 0, AT),
        .resets_at = cell_number(cells, 0, RESETS_AT),
    };
    if (!PQgetisnull(cells, 0, BALANCE)) {
        g_string_assign(stream->balance, PQgetvalue(cells, 0, BALANCE));
        row.balance = g_strstrip(stream->balance->str);
        row.amount = g_ascii_strtod(row.balance, NULL);
        if (stream->request->rule->policy.kind == RULE_QUOTA)
            row.amount = -row.amount;
    }
    if (!(row.flaw = flaw_of(cells, &row))) {
        if (row.at == stream->last_at && g_strcmp0(row.id, stream->last_id->str) == 0)
            return true;
        stream->last_at = row.at;
        g_string_assign(stream->last_id, row.id);
    }
    return stream->request->on_row(stream->request->context, &row, error);
}

static bool read_on(PGconn *link, const struct history_request *request, struct deadline deadline,
                    GError **error)
{
    g_autofree char *begin = g_strdup_printf("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY;"
                                             " SET LOCAL statement_timeout = %" PRId64,
                                             MIN(request->timeout, INT32_MAX));
    if (!query_do(link, begin, deadline, error))
        return false;

    /* With parameters, even none, the server refuses a second statement. */
    OWNED(params) none = params_new();
    g_autofree char *query = statement_trim(request->rule->history);
    g_autofree char *describe = g_strdup_printf("SELECT * FROM (%s\n) h LIMIT 0", query);
    g_autoptr(PGresult) description = query_run(link, describe, none, deadline, error);
    int indexes[NEEDED] = {0};
    if (!description || !find_columns(description, request->rule->policy.kind, indexes, error))
        return false;

    g_autofree char *select = select_sorted(request, query, description, indexes);
    OWNED(params) params = params_new();
    if (request->only_id)
        params_text(params, request->only_id);
    g_autoptr(GString) last_id = g_string_new(NULL);
    g_autoptr(GString) balance = g_string_new(NULL);
    struct stream stream = {request, last_id, balance, 0};
    return (!request->on_row ||
            query_stream(link, select, params, pass_on, &stream, deadline, error)) &&
           query_do(link, "ROLLBACK", deadline, error);
}

bool balance_history_read(struct source *source, const struct history_request *request,
                          GError **error)
{
    const struct rule *rule = request->rule;
    const struct latch *stop = source_stop(source);
    struct loan loan = {source_server(source, rule), .use = USE_SLOW};
    struct deadline deadline = deadline_after(request->timeout + CONNECT_TIMEOUT, stop);
    if (!loan_await(&loan, deadline, error) ||
        !loan_connect(&loan, deadline_after(CONNECT_TIMEOUT, stop), error))
        return false;
    bool is_read = read_on(loan.link, request, deadline, error);
    query_blame_writes(error);
    if (!is_read)
        g_prefix_error(error, "%s:%u: the history of rule %s: ", rule->history_place.file,
                       rule->history_place.line, rule->name);
    loan_close(&loan);
    return is_read;
}

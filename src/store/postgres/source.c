#include "source_link.h"

#include "alertd/base/outage.h"
#include "database.h"
#include "statement.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* For connecting, and for the server to enforce the timeout before alertd does. */
#define GRACE (10 * SECOND)
/* Besides one for each rule's scan. */
#define CONNECTIONS_FOR_LOOKUPS 2
#define PAUSE_AFTER_FAILURE SECOND
#define READ_ONLY "25006"

struct rule_state {
    struct database *database; /* shared by the rules that have the same `source` */
    _Atomic instant failed_at;
};

struct source {
    const struct config *config;
    const struct latch *stop;
    GPtrArray *databases;
    struct rule_state rules[]; /* one a rule */
};

struct server source_server(const struct source *source, const struct rule *rule)
{
    const struct postgres_settings *ledger = &source->config->postgres;
    if (rule->source)
        return (struct server){.url = rule->source};
    return (struct server){ledger->url, ledger->password, .must_be_primary = true};
}

const struct latch *source_stop(const struct source *source)
{
    return source->stop;
}

static struct rule_state *state_of(struct source *source, const struct rule *rule)
{
    return &source->rules[rule - source->config->rules];
}

static void add_database(struct source *source, const struct rule *first)
{
    const struct rule *end = source->config->rules + source->config->rule_count;
    unsigned connections = CONNECTIONS_FOR_LOOKUPS;
    for (const struct rule *rule = first; rule < end; rule++)
        connections += g_strcmp0(rule->source, first->source) == 0;
    struct database *database = database_new(source_server(source, first), connections,
                                             first->source ? first->name : NULL, "alerts wait");
    g_ptr_array_add(source->databases, database);
    for (const struct rule *rule = first; rule < end; rule++)
        if (g_strcmp0(rule->source, first->source) == 0)
            state_of(source, rule)->database = database;
}

struct source *source_new(const struct config *config, const struct latch *stop, GError **error)
{
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        if (rule->source && !dial_check_url(rule->source, error)) {
            g_prefix_error(error, "[rule %s] source: ", rule->name);
            return NULL;
        }
    }
    struct source *source =
        g_malloc0(sizeof *source + config->rule_count * sizeof(struct rule_state));
    source->config = config;
    source->stop = stop;
    source->databases = g_ptr_array_new_with_free_func((GDestroyNotify)database_free);
    for (size_t i = 0; i < config->rule_count; i++)
        if (!source->rules[i].database)
            add_database(source, &config->rules[i]);
    return source;
}

void source_free(struct source *source)
{
    g_ptr_array_unref(source->databases);
    g_free(source);
}

/* One read-only transaction. The query is described anew each time, as its tables may change. */
struct reading {
    const struct rule *rule;
    struct database *database;
    struct deadline deadline;
    PGconn *link;
    PGresult *description;
    struct columns *columns;
};

static void reading_end(struct reading *reading)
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

static bool reading_begin(struct reading *reading, struct source *source, const struct rule *rule,
                          GError **error)
{
    *reading = (struct reading){
        .rule = rule,
        .database = state_of(source, rule)->database,
        .deadline = deadline_after(rule->query_timeout + GRACE, source->stop),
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

static struct spool *select_rows(struct reading *reading, enum selection selection, int searched,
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

struct columns *source_describe(struct source *source, const struct rule *rule, GError **error)
{
    struct reading reading;
    reading_begin(&reading, source, rule, error);
    struct columns *columns = g_steal_pointer(&reading.columns);
    reading_end(&reading);
    return columns;
}

struct spool *source_scan(struct source *source, const struct rule *rule, GError **error)
{
    OWNED(params) none = params_new();
    struct spool *spool = NULL;
    struct reading reading;
    if (reading_begin(&reading, source, rule, error))
        spool = select_rows(&reading, SELECT_DUE, -1, none, error);
    reading_end(&reading);
    return spool;
}

/* A lost connection is the database's story, not the query's. */
static void report_lookup(const struct reading *reading, const GError *failure)
{
    if (!failure)
        outage_end("query", reading->rule->name);
    else if (failure->code != ERROR_STOPPED && PQstatus(reading->link) == CONNECTION_OK)
        outage_report("query", reading->rule->name, failure->message, "its deliveries wait");
}

struct spool *source_find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          GError **error)
{
    struct spool *spool = NULL;
    struct reading reading;
    GError *failure = NULL;
    if (reading_begin(&reading, source, rule, &failure)) {
        OWNED(params) params = params_new();
        struct list *clean_ids = params_list(params);
        for (guint i = 0; i < ids->len; i++) {
            g_autofree char *id = columns_clean_id(reading.columns, ids->pdata[i]);
            if (id)
                list_text(clean_ids, id);
        }
        spool = select_rows(&reading, SELECT_BY_ID, -1, params, &failure);
    }
    report_lookup(&reading, failure);
    if (failure)
        g_propagate_error(error, failure);
    reading_end(&reading);
    state_of(source, rule)->failed_at = spool ? 0 : clock_now();
    return spool;
}

struct roster *source_roster(struct source *source, const struct rule *rule, const GPtrArray *ids,
                             GError **error)
{
    OWNED(spool) spool = source_find(source, rule, ids, error);
    return spool ? roster_new(spool, error) : NULL;
}

bool source_is_failing(struct source *source, const struct rule *rule)
{
    instant failed_at = state_of(source, rule)->failed_at;
    return failed_at != 0 && clock_now() < failed_at + PAUSE_AFTER_FAILURE;
}

/* Matches a mailbox by its local part, and a number by its last digits however they are spaced.
 * Text outside ASCII may be cleaned into anything, so it matches too. */
static char *pattern_for(const char *address)
{
    GString *pattern = g_string_new("[^\\x01-\\x7f]|");
    const char *at = strrchr(address, '@');
    size_t length = strlen(address);
    const char *end = at ? at + 1 : address + length;
    for (const char *c = at ? address : end - MIN(length, 6); c < end; c++)
        g_string_append_printf(pattern, "%s%c%s", g_ascii_isalnum(*c) ? "" : "\\", *c,
                               at ? "" : "\\D*");
    return g_string_free(pattern, false);
}

struct spool *source_search(struct source *source, const struct rule *rule, const char *column,
                            const char *address, GError **error)
{
    g_autofree char *pattern = pattern_for(address);
    OWNED(params) params = params_new();
    params_text(params, pattern);
    struct spool *spool = NULL;
    struct reading reading;
    if (reading_begin(&reading, source, rule, error)) {
        int searched = columns_find(reading.columns, column);
        spool = searched < 0 ? spool_new(reading.columns)
                             : select_rows(&reading, SELECT_BY_TEXT, searched, params, error);
    }
    reading_end(&reading);
    return spool;
}

static bool plan_has_index(struct reading *reading, bool *is_indexed, GError **error)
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

bool source_is_indexed(struct source *source, const struct rule *rule, bool *is_indexed,
                       GError **error)
{
    struct reading reading;
    bool is_known =
        reading_begin(&reading, source, rule, error) && plan_has_index(&reading, is_indexed, error);
    reading_end(&reading);
    return is_known;
}

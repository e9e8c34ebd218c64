/* Reads the description of a query's columns, and checks those that alertd needs. */
#include "statement.h"

#include "types.h"

static enum column_kind kind_of(Oid type)
{
    switch (type) {
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
        return COLUMN_INTEGER;
    case TYPE_NUMERIC:
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
    case TYPE_MONEY:
        return COLUMN_DECIMAL;
    case TYPE_TEXT:
    case TYPE_VARCHAR:
    case TYPE_BPCHAR:
    case TYPE_NAME:
        return COLUMN_TEXT;
    case TYPE_UUID:
        return COLUMN_UUID;
    case TYPE_BOOL:
        return COLUMN_BOOLEAN;
    case TYPE_JSON:
    case TYPE_JSONB:
        return COLUMN_JSON;
    default:
        return COLUMN_OTHER;
    }
}

/* Collects every fault, so that one run of `check` tells them all. */
struct inspection {
    struct columns *columns;
    const PGresult *description;
    GString *faults;
};

G_GNUC_PRINTF(2, 3)
static void fault(const struct inspection *inspection, const char *format, ...)
{
    if (inspection->faults->len)
        g_string_append(inspection->faults, ". Also, ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(inspection->faults, format, arguments);
    va_end(arguments);
}

/* Each of these returns the column's index, or -1. */

static int find_required(const struct inspection *inspection, const char *name)
{
    int index = columns_find(inspection->columns, name);
    if (index < 0)
        fault(inspection, "the query returns no column %s; name one with AS %s", name, name);
    return index;
}

static bool is_number(enum column_kind kind)
{
    return kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL;
}

static int find_amount(const struct inspection *inspection, const char *name)
{
    int index = find_required(inspection, name);
    if (index < 0 || is_number(inspection->columns->at[index].kind))
        return index;
    fault(inspection, "the column %s is not a number; cast it, as in %s::numeric AS %s", name, name,
          name);
    return -1;
}

static int find_time(const struct inspection *inspection, const char *name)
{
    int index = columns_find(inspection->columns, name);
    if (index < 0 || type_is_time(PQftype(inspection->description, index)))
        return index;
    if (is_number(inspection->columns->at[index].kind))
        fault(inspection,
              "the column %s is not a time; for seconds since 1970 write to_timestamp(%s) AS %s, "
              "and divide milliseconds by 1000.0",
              name, name, name);
    else
        fault(inspection, "the column %s is not a time; cast it, as in %s::timestamptz AS %s", name,
              name, name);
    return -1;
}

static void find_figures(const struct inspection *inspection)
{
    struct columns *columns = inspection->columns;
    const struct kind_names *names = names_of_kind(columns->kind);
    if (columns->kind == RULE_EXPIRY) {
        find_required(inspection, names->period);
        return;
    }
    columns->balance = find_amount(inspection, names->balance);
    int threshold = find_amount(inspection, names->threshold);
    columns->threshold = columns->balance < 0 ? -1 : threshold;
}

static bool check_columns(struct columns *columns, const PGresult *description,
                          const struct rule *rule, bool needs_amounts, GError **error)
{
    g_autoptr(GString) faults = g_string_new(NULL);
    struct inspection inspection = {columns, description, faults};
    for (int i = 0; i < columns->count; i++) {
        const char *name = columns->at[i].name;
        if (columns_find(columns, name) != i && !g_str_equal(name, "?column?"))
            fault(&inspection,
                  "the query returns two columns named %s; drop one, or rename it with AS", name);
    }
    find_time(&inspection, "last_alerted_at");
    if (rule->warn_before || rule->policy.kind != RULE_BALANCE)
        columns->period = find_time(&inspection, names_of_kind(rule->policy.kind)->period);
    columns->id = find_required(&inspection, "id");
    if (columns->id >= 0)
        columns->id_table = PQftable(description, columns->id);
    if (rule->customer_column)
        columns->customer = find_required(&inspection, rule->customer_column);
    size_t without_figures = faults->len;
    find_figures(&inspection);
    if (!needs_amounts)
        g_string_truncate(faults, without_figures);
    return !faults->len || error_set(error, ERROR_INVALID, "%s", faults->str);
}

struct columns *statement_columns(const PGresult *description, const struct rule *rule,
                                  bool needs_amounts, GError **error)
{
    struct columns *columns = columns_new(PQnfields(description));
    columns->kind = rule->policy.kind;
    columns->balance = columns->threshold = -1;
    if (rule->policy.kind == RULE_EXPIRY)
        columns->notice = g_strdup(rule->policy.levels[0].at.amount);
    for (int i = 0; i < columns->count; i++) {
        columns->at[i].name = g_utf8_make_valid(PQfname(description, i), -1);
        columns->at[i].kind = kind_of(PQftype(description, i));
    }
    if (check_columns(columns, description, rule, needs_amounts, error))
        return columns;
    columns_free(columns);
    return NULL;
}

bool statement_is_money(const PGresult *description, int column)
{
    return PQftype(description, column) == TYPE_MONEY;
}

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

static bool find_required(const struct columns *columns, const char *name, int *index,
                          GError **error)
{
    *index = columns_find(columns, name);
    return *index >= 0 ||
           error_set(error, ERROR_INVALID, "the query returns no column %s; name one with AS %s",
                     name, name);
}

static bool find_amount(const struct columns *columns, const char *name, int *index, GError **error)
{
    int found;
    if (!find_required(columns, name, &found, error))
        return false;
    if (columns->at[found].kind != COLUMN_INTEGER && columns->at[found].kind != COLUMN_DECIMAL)
        return error_set(error, ERROR_INVALID,
                         "the column %s is not a number; cast it, as in %s::numeric AS %s", name,
                         name, name);
    *index = found;
    return true;
}

/* `*index` is -1 if there is no such column. */
static bool find_time(const struct columns *columns, const PGresult *description, const char *name,
                      int *index, GError **error)
{
    *index = columns_find(columns, name);
    Oid type = *index < 0 ? TYPE_TIMESTAMPTZ : PQftype(description, *index);
    if (type_is_time(type))
        return true;
    if (kind_of(type) == COLUMN_INTEGER || kind_of(type) == COLUMN_DECIMAL)
        return error_set(error, ERROR_INVALID,
                         "the column %s is not a time; for seconds since 1970 write "
                         "to_timestamp(%s) AS %s, and divide milliseconds by 1000.0",
                         name, name, name);
    return error_set(error, ERROR_INVALID,
                     "the column %s is not a time; cast it, as in %s::timestamptz AS %s", name,
                     name, name);
}

static bool find_figures(struct columns *columns, GError **error)
{
    const struct kind_names *names = names_of_kind(columns->kind);
    if (columns->kind == RULE_EXPIRY)
        return find_required(columns, names->period, &columns->period, error);
    return find_amount(columns, names->balance, &columns->balance, error) &&
           find_amount(columns, names->threshold, &columns->threshold, error);
}

static bool check_columns(struct columns *columns, const PGresult *description,
                          const struct rule *rule, bool needs_amounts, GError **error)
{
    for (int i = 0; i < columns->count; i++) {
        const char *name = columns->at[i].name;
        if (columns_find(columns, name) != i && !g_str_equal(name, "?column?"))
            return error_set(error, ERROR_INVALID,
                             "the query returns two columns named %s; drop one, or rename it "
                             "with AS",
                             name);
    }
    int alerted;
    bool has_period = rule->warn_before || rule->policy.kind != RULE_BALANCE;
    return find_time(columns, description, "last_alerted_at", &alerted, error) &&
           (!has_period || find_time(columns, description, names_of_kind(rule->policy.kind)->period,
                                     &columns->period, error)) &&
           find_required(columns, "id", &columns->id, error) &&
           (find_figures(columns, needs_amounts ? error : NULL) || !needs_amounts);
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

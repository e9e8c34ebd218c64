#include "statement.h"

#include <string.h>

/* From pg_type, where they never change. A domain is described as its base type. */
enum {
    TYPE_BOOL = 16,
    TYPE_NAME = 19,
    TYPE_INT8 = 20,
    TYPE_INT2 = 21,
    TYPE_INT4 = 23,
    TYPE_TEXT = 25,
    TYPE_FLOAT4 = 700,
    TYPE_FLOAT8 = 701,
    TYPE_MONEY = 790,
    TYPE_BPCHAR = 1042,
    TYPE_VARCHAR = 1043,
    TYPE_DATE = 1082,
    TYPE_TIMESTAMP = 1114,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_NUMERIC = 1700,
    TYPE_UUID = 2950,
};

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
    default:
        return COLUMN_OTHER;
    }
}

char *statement_describe(const struct rule *rule)
{
    g_autofree char *query = statement_trim(rule->query);
    return g_strdup_printf("SELECT * FROM (%s\n) q LIMIT 0", query);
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
    if (!find_required(columns, name, index, error))
        return false;
    enum column_kind kind = columns->at[*index].kind;
    return kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL ||
           error_set(error, ERROR_INVALID,
                     "the column %s is not a number; cast it, as in %s::numeric AS %s", name, name,
                     name);
}

static bool check_columns(struct columns *columns, const PGresult *description, GError **error)
{
    for (int i = 0; i < columns->count; i++) {
        const char *name = columns->at[i].name;
        if (columns_find(columns, name) != i && !g_str_equal(name, "?column?"))
            return error_set(error, ERROR_INVALID,
                             "the query returns two columns named %s; drop one, or rename it "
                             "with AS",
                             name);
    }
    int alerted = columns_find(columns, "last_alerted_at");
    Oid type = alerted < 0 ? TYPE_TIMESTAMPTZ : PQftype(description, alerted);
    if (type != TYPE_TIMESTAMPTZ && type != TYPE_TIMESTAMP && type != TYPE_DATE)
        return error_set(error, ERROR_INVALID,
                         "the column last_alerted_at is not a time; cast it with ::timestamptz, or "
                         "use to_timestamp() on seconds since 1970");
    return find_required(columns, "id", &columns->id, error) &&
           find_amount(columns, "balance", &columns->balance, error) &&
           find_amount(columns, "threshold", &columns->threshold, error);
}

struct columns *statement_columns(const PGresult *description, GError **error)
{
    struct columns *columns = columns_new(PQnfields(description));
    for (int i = 0; i < columns->count; i++) {
        columns->at[i].name = g_utf8_make_valid(PQfname(description, i), -1);
        columns->at[i].kind = kind_of(PQftype(description, i));
    }
    if (check_columns(columns, description, error))
        return columns;
    columns_free(columns);
    return NULL;
}

/* Any other cast could cost the operator's index. */
static void append_value(GString *sql, const PGresult *description, int index)
{
    bool is_money = PQftype(description, index) == TYPE_MONEY;
    g_string_append_printf(sql, "c%d%s", index, is_money ? "::numeric" : "");
}

static void append_is_due(GString *sql, const struct rule *rule, const PGresult *description,
                          const struct columns *columns)
{
    append_value(sql, description, columns->balance);
    g_string_append(sql, rule->policy.when == WHEN_BELOW ? " <= " : " >= ");
    append_value(sql, description, columns->threshold);
}

/* How each kind of id is shown, looked up and sorted; # stands for its column. No sort is by the
 * bare column, or the planner might walk the whole table by its key. */
static const struct {
    const char *shown, *matched, *sorted;
} id_forms[] = {
    [COLUMN_INTEGER] = {"#", "# = ANY ($1::bigint[])", "# + 0"},
    [COLUMN_DECIMAL] = {"trim_scale(#::numeric)", "#::numeric = ANY ($1::numeric[])", "#::numeric"},
    [COLUMN_UUID] = {"#", "# = ANY ($1::uuid[])", "uuid_send(#)"},
    [COLUMN_TEXT] = {"#::text", "# = ANY ($1)", "#::text COLLATE \"C\""},
    [COLUMN_BOOLEAN] = {"#::text", "#::text = ANY ($1::text[])", "#::text"},
    [COLUMN_OTHER] = {"#::text", "#::text = ANY ($1::text[])", "#::text COLLATE \"C\""},
};

static void append_form(GString *sql, const char *form, int index)
{
    for (; *form; form++) {
        if (*form == '#')
            g_string_append_printf(sql, "c%d", index);
        else
            g_string_append_c(sql, *form);
    }
}

char *statement_select(const struct rule *rule, const PGresult *description,
                       const struct columns *columns, enum selection selection, int searched)
{
    enum column_kind id_kind = columns->at[columns->id].kind;
    GString *sql = g_string_new("SELECT ");
    for (int i = 0; i < columns->count; i++) {
        if (i == columns->id)
            append_form(sql, id_forms[id_kind].shown, i);
        else
            append_value(sql, description, i);
        g_string_append_printf(sql, " AS v%d, ", i);
    }
    append_is_due(sql, rule, description, columns);
    int alerted = columns_find(columns, "last_alerted_at");
    append_form(sql,
                alerted < 0 ? ", NULL"
                            : ", CASE WHEN isfinite(#) THEN"
                              " floor(date_part('epoch', #::timestamptz) * 1000)::bigint END",
                alerted);

    g_autofree char *query = statement_trim(rule->query);
    g_string_append_printf(sql, " FROM (%s\n) q(c0", query);
    for (int i = 1; i < columns->count; i++)
        g_string_append_printf(sql, ", c%d", i);
    g_string_append(sql, ") WHERE ");
    if (selection == SELECT_DUE)
        append_is_due(sql, rule, description, columns);
    else if (selection == SELECT_BY_ID)
        append_form(sql, id_forms[id_kind].matched, columns->id);
    else
        append_form(sql, "#::text ~* $1", searched);
    g_string_append(sql, " ORDER BY ");
    append_form(sql, id_forms[id_kind].sorted, columns->id);
    return g_string_free(sql, false);
}

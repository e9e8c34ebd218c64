#include "statement.h"

#include "alertd/core/amount.h"
#include "types.h"

char *statement_describe(const char *query)
{
    return g_strdup_printf("SELECT * FROM (%s\n) q LIMIT 0", query);
}

/* How each kind of id is shown, compared and sorted; # stands for its column. Nothing is sorted by
 * the bare column, or the planner might walk the whole table by its key. */
struct id_form {
    const char *shown, *key, *sorted;
    const char *type; /* of a parameter that is compared with `key`; NULL for the column's own */
};

static struct id_form form_at(const struct columns *columns, int index)
{
    switch (columns->at[index].kind) {
    case COLUMN_INTEGER:
        return (struct id_form){"#", "#", "# + 0", "bigint"};
    case COLUMN_DECIMAL:
        return (struct id_form){"trim_scale(#::numeric)", "#::numeric", "#::numeric", "numeric"};
    case COLUMN_UUID:
        return (struct id_form){"#", "#", "uuid_send(#)", "uuid"};
    case COLUMN_TEXT:
        return (struct id_form){"#::text", "#", "#::text COLLATE \"C\"", NULL};
    default:
        return (struct id_form){"#::text", "#::text", "#::text COLLATE \"C\"", "text"};
    }
}

static struct id_form id_form_of(const struct columns *columns)
{
    return form_at(columns, columns->id);
}

const char *statement_id_type(const struct columns *columns)
{
    const char *type = id_form_of(columns).type;
    return type ? type : "text";
}

static void append_form(GString *sql, const char *form, int index)
{
    for (; *form; form++) {
        if (*form == '#')
            g_string_append_printf(sql, "c%d", index);
        else
            g_string_append_c(sql, *form);
    }
}

/* Only money is cast: any other cast could keep the planner from using the operator's index. */
static void append_value(GString *sql, const struct described_query *query, int index)
{
    append_form(sql, statement_is_money(query->description, index) ? "#::numeric" : "#", index);
}

static bool has_type(const struct described_query *query, int index, Oid type, Oid or_type)
{
    return PQftype(query->description, index) == type ||
           PQftype(query->description, index) == or_type;
}

/* As alertd itself reads it. A plain cast would round a float. */
static void append_exact(GString *sql, const struct described_query *query, int index)
{
    bool is_float = has_type(query, index, TYPE_FLOAT4, TYPE_FLOAT8);
    append_form(sql, is_float ? "#::text::numeric" : "#::numeric", index);
}

static void append_quota_is_due(GString *sql, const struct described_query *query)
{
    int used = query->columns->balance, quota = query->columns->threshold;
    g_autofree char *share = amount_share("1", query->rule->policy.levels[0].at.amount);
    /* Integers and floats are slow to make exact, so a rough test leaves out most rows first. */
    bool has_rough_test = !has_type(query, used, TYPE_NUMERIC, TYPE_MONEY) &&
                          !has_type(query, quota, TYPE_NUMERIC, TYPE_MONEY);
    if (has_rough_test)
        g_string_append_printf(sql, "CASE WHEN c%d >= c%d * (%s * 0.999)::float8 THEN ", used,
                               quota, share);
    append_exact(sql, query, used);
    append_exact(g_string_append(sql, " >= "), query, quota);
    g_string_append_printf(sql, " * %s AND ", share);
    append_value(sql, query, quota);
    g_string_append(sql, has_rough_test ? " > 0 ELSE false END" : " > 0");
}

/* The bounds take the column's type, once, so that no row needs the rules of a time zone. */
static void append_expiry_is_due(GString *sql, const struct described_query *query)
{
    int at = query->columns->period;
    const char *cast = has_type(query, at, TYPE_TIMESTAMP, TYPE_DATE) ? "::timestamp" : "";
    g_string_append_printf(sql,
                           "c%d BETWEEN (SELECT (now() - interval '%d s')%s)"
                           " AND (SELECT (now() + interval '%s s')%s)",
                           at, (int)(EXPIRY_GRACE / SECOND), cast, query->columns->notice, cast);
}

static void append_is_due(GString *sql, const struct described_query *query)
{
    const struct columns *columns = query->columns;
    if ((columns->kind == RULE_EXPIRY ? columns->period : columns->threshold) < 0) {
        g_string_append(sql, "false");
    } else if (columns->kind == RULE_EXPIRY) {
        append_expiry_is_due(sql, query);
    } else if (columns->kind == RULE_QUOTA) {
        append_quota_is_due(sql, query);
    } else {
        append_value(sql, query, columns->balance);
        g_string_append(sql, query->rule->policy.when == WHEN_BELOW ? " <= " : " >= ");
        append_value(sql, query, columns->threshold);
    }
}

static void append_key_test(GString *sql, const struct columns *columns, int index,
                            const char *comparison, const char *id, struct params *params)
{
    if (!id)
        return;
    struct id_form form = form_at(columns, index);
    params_text(params, id);
    append_form(g_string_append(sql, " AND "), form.key, index);
    g_string_append_printf(sql, " %s $%u", comparison, params->values->len);
    if (form.type)
        g_string_append_printf(sql, "::%s", form.type);
}

static void append_id_list(GString *sql, const struct columns *columns,
                           const struct selection *selection, struct params *params)
{
    struct id_form form = id_form_of(columns);
    struct list *ids = params_list(params);
    for (size_t i = 0; i < selection->id_count; i++)
        list_text(ids, selection->ids[i]);
    append_form(g_string_append(sql, " AND "), form.key, columns->id);
    g_string_append_printf(sql, " = ANY ($%u", params->values->len);
    if (form.type)
        g_string_append_printf(sql, "::%s[]", form.type);
    g_string_append_c(sql, ')');
    /* The planner tests ANY first, but carries only an equality into a grouped subquery. */
    if (selection->id_count == 1)
        append_key_test(sql, columns, columns->id, "=", selection->ids[0], params);
}

static void append_id_tests(GString *sql, const struct columns *columns,
                            const struct selection *selection, struct params *params)
{
    if (selection->ids)
        append_id_list(sql, columns, selection, params);
    append_key_test(sql, columns, columns->id, ">", selection->after, params);
    append_key_test(sql, columns, columns->id, "<", selection->before, params);
}

static void append_from(GString *sql, const struct described_query *query)
{
    g_string_append_printf(sql, " FROM (%s\n) q(c0", query->text);
    for (int i = 1; i < query->columns->count; i++)
        g_string_append_printf(sql, ", c%d", i);
    g_string_append_c(sql, ')');
}

char *statement_narrow(const struct described_query *query)
{
    const struct columns *columns = query->columns;
    const struct kind_names *names = names_of_kind(columns->kind);
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT c%d AS id, c%d AS %s, c%d AS %s", columns->id, columns->balance,
                    names->balance, columns->threshold, names->threshold);
    if (columns->period >= 0)
        append_form(sql, ", # AS resets_at", columns->period);
    if (columns->customer >= 0 && columns->customer != columns->id)
        g_string_append_printf(sql, ", c%d AS \"%s\"", columns->customer,
                               query->rule->customer_column);
    append_from(sql, query);
    return g_string_free(sql, false);
}

/* FROM and WHERE, with the tests of the id alone. */
static void append_rows(GString *sql, const struct described_query *query,
                        const struct selection *selection, struct params *params)
{
    append_from(sql, query);
    g_string_append(sql, " WHERE true");
    append_id_tests(sql, query->columns, selection, params);
}

static void append_value_tests(GString *sql, const struct described_query *query,
                               const struct selection *selection, struct params *params)
{
    if (selection->only_due) {
        append_is_due(sql, query);
        return;
    }
    if (selection->customer) {
        g_autofree char *clean = columns_clean_customer(query->columns, selection->customer);
        g_string_append(sql, clean ? "true" : "false");
        append_key_test(sql, query->columns, query->columns->customer, "=", clean, params);
        return;
    }
    append_form(sql, "#::text", columns_find(query->columns, selection->column));
    if (selection->pattern) {
        params_text(params, selection->pattern);
        g_string_append_printf(sql, " ~* $%u", params->values->len);
    } else {
        g_string_append(sql, " IS NOT NULL");
    }
}

static void append_filter(GString *sql, const struct described_query *query,
                          const struct selection *selection, struct params *params)
{
    /* Without CASE the planner may compute the values of other ids first, and fail on them. */
    bool is_by_id = selection->ids || selection->after || selection->before;
    g_string_append(sql, is_by_id ? " AND CASE WHEN true" : " AND ");
    append_id_tests(sql, query->columns, selection, params);
    g_string_append(sql, is_by_id ? " THEN " : "");
    append_value_tests(sql, query, selection, params);
    g_string_append(sql, is_by_id ? " END" : "");
}

static void append_millis(GString *sql, int index)
{
    append_form(sql,
                index < 0 ? ", NULL"
                          : ", CASE WHEN isfinite(#) THEN"
                            " floor(date_part('epoch', #::timestamptz) * 1000)::bigint END",
                index);
}

char *statement_select(const struct described_query *query, const struct selection *selection,
                       struct params *params)
{
    const struct columns *columns = query->columns;
    GString *sql = g_string_new("SELECT ");
    for (int i = 0; i < columns->count; i++) {
        if (i == columns->id || i == columns->customer)
            append_form(sql, form_at(columns, i).shown, i);
        else
            append_value(sql, query, i);
        g_string_append_printf(sql, " AS v%d, ", i);
    }
    append_is_due(sql, query);
    append_millis(sql, columns_find(columns, "last_alerted_at"));
    append_millis(sql, columns->period);

    append_rows(sql, query, selection, params);
    if (selection->only_due || selection->column)
        append_filter(sql, query, selection, params);
    if (!query->is_unordered)
        append_form(g_string_append(sql, " ORDER BY "), id_form_of(columns).sorted, columns->id);
    return g_string_free(sql, false);
}

char *statement_self_join(const struct described_query *query)
{
    GString *sql = g_string_new("SELECT FROM (SELECT ");
    append_form(sql, "# AS id", query->columns->id);
    append_from(sql, query);
    append_form(sql, ") one LEFT JOIN (SELECT # AS id", query->columns->id);
    append_from(sql, query);
    return g_string_free(g_string_append(sql, ") other USING (id)"), false);
}

char *statement_median(const struct described_query *query, const struct selection *selection,
                       struct params *params)
{
    struct id_form form = id_form_of(query->columns);
    int id = query->columns->id;
    GString *sql = g_string_new("SELECT ");
    append_form(sql, form.shown, id);
    append_form(sql, ", ids FROM (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY key) AS #,",
                id);
    append_form(g_string_append(sql, " count(key) AS ids FROM (SELECT "), form.key, id);
    g_string_append(sql, " AS key");
    append_rows(sql, query, selection, params);
    return g_string_free(g_string_append(sql, ") keys) median"), false);
}

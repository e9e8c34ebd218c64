#include "alertd/store/catalogue.h"

#include "loan.h"
#include "row.h"

#define PATIENCE (20 * SECOND)

/* A row for each column. A name with a line break could not be written into a config. */
static const char columns_sql[] =
    "SELECT quote_ident(current_database()) AS database, quote_ident(n.nspname) AS schema,"
    "       c.relname, c.relrowsecurity, a.attname, quote_ident(a.attname) AS attribute,"
    "       concat_ws('.', nullif(quote_ident(n.nspname), 'public'), quote_ident(c.relname))"
    "           AS relation,"
    "       t.typcategory, coalesce(nullif(t.typbasetype, 0), t.oid)::regtype AS type,"
    "       k.is_primary, k.is_primary IS NOT NULL AS is_unique,"
    "       c.oid || '.' || a.attnum AS place,"
    "       (SELECT min(confrelid || '.' || confkey[1]) FROM pg_constraint"
    "         WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0"
    "           AND conkey = ARRAY[a.attnum]) AS refers_to"
    "  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
    "  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
    "  JOIN pg_type t ON t.oid = a.atttypid,"
    "       LATERAL (SELECT bool_or(indisprimary) AS is_primary FROM pg_index"
    "                 WHERE indrelid = c.oid AND indisunique AND indnkeyatts = 1"
    "                   AND indkey[0] = a.attnum AND indpred IS NULL) k"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition"
    "   AND n.nspname !~ '^(pg_|information_schema$|alertd$)'"
    "   AND concat(n.nspname, c.relname, a.attname) !~ '[[:cntrl:]]'"
    " ORDER BY n.nspname <> 'public', n.nspname, c.relname, a.attnum";

static PGresult *run_read_only(const char *url, const char *select, GError **error)
{
    struct deadline deadline = deadline_after(PATIENCE, NULL);
    struct loan loan = {.server.url = url, .use = USE_QUERY};
    if (!loan_begin(&loan, deadline, error))
        return NULL;
    /* With parameters, even none, the text cannot hold a second statement. */
    OWNED(params) none = params_new();
    PGresult *rows = query_do(loan.link, "BEGIN READ ONLY", deadline, error)
                         ? query_run(loan.link, select, none, deadline, error)
                         : NULL;
    loan_close(&loan);
    return rows;
}

static enum holding holding_of(struct row row)
{
    static const char *const integers[] = {"smallint", "integer", "bigint", NULL};
    const char *type = row_text(row, "type");
    switch (*row_text(row, "typcategory")) {
    case 'N':
        return g_strv_contains(integers, type) ? HOLDS_INTEGER : HOLDS_DECIMAL;
    case 'S':
    case 'E':
        return HOLDS_TEXT;
    case 'B':
        return HOLDS_FLAG;
    case 'D':
        return HOLDS_TIME;
    default:
        return g_str_equal(type, "uuid") ? HOLDS_UUID : HOLDS_OTHER;
    }
}

static void relation_free(void *relation)
{
    g_ptr_array_unref(((struct relation *)relation)->attributes);
    g_free(relation);
}

static struct relation *add_relation(struct catalogue *catalogue, struct row row)
{
    struct relation *relation = g_new(struct relation, 1);
    *relation = (struct relation){.name = row_text(row, "relname"),
                                  .sql = row_text(row, "relation"),
                                  .schema_sql = row_text(row, "schema"),
                                  .has_row_security = row_flag(row, "relrowsecurity"),
                                  .attributes = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(catalogue->relations, relation);
    catalogue->database_sql = row_text(row, "database");
    return relation;
}

static struct attribute *add_attribute(struct relation *relation, struct row row)
{
    struct attribute *attribute = g_new(struct attribute, 1);
    *attribute = (struct attribute){.name = row_text(row, "attname"),
                                    .sql = row_text(row, "attribute"),
                                    .holds = holding_of(row),
                                    .is_primary = row_flag(row, "is_primary"),
                                    .is_unique = row_flag(row, "is_unique"),
                                    .relation = relation};
    g_ptr_array_add(relation->attributes, attribute);
    return attribute;
}

static void add_rows(struct catalogue *catalogue, const PGresult *rows)
{
    g_autoptr(GHashTable) by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct relation *relation = NULL;
    for (struct row row = {rows, 0, catalogue->text}; row.index < PQntuples(rows); row.index++) {
        if (!relation || !g_str_equal(relation->sql, row_text(row, "relation")))
            relation = add_relation(catalogue, row);
        g_hash_table_insert(by_place, row_copy(row, "place"), add_attribute(relation, row));
    }
    for (struct row row = {rows, 0, catalogue->text}; row.index < PQntuples(rows); row.index++) {
        const char *target = row_text(row, "refers_to");
        struct attribute *attribute = g_hash_table_lookup(by_place, row_text(row, "place"));
        attribute->refers_to = target ? g_hash_table_lookup(by_place, target) : NULL;
    }
}

struct catalogue *catalogue_read(const char *url, GError **error)
{
    g_autoptr(PGresult) rows =
        dial_check_url(url, error) ? run_read_only(url, columns_sql, error) : NULL;
    if (!rows)
        return NULL;
    struct catalogue *catalogue = g_new(struct catalogue, 1);
    *catalogue = (struct catalogue){.url = url,
                                    .relations = g_ptr_array_new_with_free_func(relation_free),
                                    .text = g_string_chunk_new(4096)};
    add_rows(catalogue, rows);
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue)
{
    g_ptr_array_unref(catalogue->relations);
    g_string_chunk_free(catalogue->text);
    g_free(catalogue);
}

const struct relation *catalogue_relation(const struct catalogue *catalogue, const char *schema_sql,
                                          const char *name)
{
    for (unsigned i = 0; i < catalogue->relations->len; i++) {
        const struct relation *relation = catalogue->relations->pdata[i];
        if (g_str_equal(relation->name, name) && g_str_equal(relation->schema_sql, schema_sql))
            return relation;
    }
    return NULL;
}

const struct attribute *relation_attribute(const struct relation *relation, const char *name)
{
    for (unsigned i = 0; relation && i < relation->attributes->len; i++) {
        const struct attribute *attribute = relation->attributes->pdata[i];
        if (g_str_equal(attribute->name, name))
            return attribute;
    }
    return NULL;
}

char *catalogue_ask(const struct catalogue *catalogue, const char *select)
{
    g_autoptr(PGresult) rows = run_read_only(catalogue->url, select, NULL);
    return rows && PQntuples(rows) && PQnfields(rows) ? g_strdup(cell_text(rows, 0, 0)) : NULL;
}

#include "grants.h"

static const char role[] =
    "-- Run this as a superuser, or as the owner of the database and its tables with CREATEROLE.\n"
    "-- Then give the role a password with psql's \\password alertd, and name it in the config's "
    "url.\n"
    "DO $$ BEGIN CREATE ROLE alertd LOGIN; EXCEPTION WHEN duplicate_object THEN NULL; END $$;\n"
    "\n"
    "-- The ledger's schema. Only a member of a role may give it one.\n"
    "GRANT alertd TO CURRENT_USER;\n"
    "CREATE SCHEMA IF NOT EXISTS alertd AUTHORIZATION alertd;\n"
    "\n";

static void grant_columns(struct draft *draft, const struct relation *relation, GString *sql)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    for (unsigned i = 0; i < relation->attributes->len; i++) {
        const struct attribute *attribute = relation->attributes->pdata[i];
        if (g_hash_table_contains(draft->reads, attribute))
            g_string_append_printf(columns, "%s%s", columns->len ? ", " : "", attribute->sql);
    }
    if (!columns->len)
        return;
    const char *usage =
        draft_format(draft, "GRANT USAGE ON SCHEMA %s TO alertd;\n", relation->schema_sql);
    if (!g_strrstr(sql->str, usage))
        g_string_append(sql, usage);
    g_string_append_printf(sql, "GRANT SELECT (%s)\n    ON %s TO alertd;\n", columns->str,
                           relation->sql);
    if (relation->has_row_security)
        g_string_append_printf(sql,
                               "-- Row security would hide its accounts from the role.\n"
                               "DROP POLICY IF EXISTS alertd ON %s;\n"
                               "CREATE POLICY alertd ON %s FOR SELECT TO alertd USING (true);\n",
                               relation->sql, relation->sql);
}

char *grants_write(struct draft *draft)
{
    const struct catalogue *catalogue = draft->catalogue;
    GString *sql = g_string_new(role);
    g_string_append_printf(sql, "GRANT CONNECT ON DATABASE %s TO alertd;\n",
                           catalogue->database_sql);
    for (unsigned i = 0; i < catalogue->relations->len; i++)
        grant_columns(draft, catalogue->relations->pdata[i], sql);
    return g_string_free(sql, false);
}

#include "migration_plan.h"

#include "function_set.h"

#include <stdarg.h>

/* sql/embed.cmake turns the SQL into lists of bytes. */
static const unsigned char migration_1[] = {
#include "migration_001.inc"
};
static const unsigned char migration_2[] = {
#include "migration_002.inc"
};
static const unsigned char migration_3[] = {
#include "migration_003.inc"
};
static const unsigned char step_begin[] = {
#include "step_begin.inc"
};
static const unsigned char step_lock_out[] = {
#include "step_lock_out.inc"
};
static const unsigned char step_await_claims[] = {
#include "step_await_claims.inc"
};
static const unsigned char step_format[] = {
#include "step_format.inc"
};
static const unsigned char step_functions[] = {
#include "step_functions.inc"
};

/* Unlike to_regclass(), this sees what was committed while the transaction waited for its turn. */
#define LACKS_TABLE(name)                                                                          \
    "NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema()"                        \
    " AND tablename = '" name "')"

static const struct {
    const unsigned char *sql;
    const char *is_missing;
} formats[LEDGER_FORMAT] = {
    {migration_1, LACKS_TABLE("migration")},
    {migration_2, LACKS_TABLE("function_set")},
    {migration_3,
     "NOT EXISTS (SELECT FROM migration WHERE version = 3 AND applied_at IS NOT NULL)"},
};

struct plan {
    const char *schema;
    GPtrArray *scripts;
    GString *transaction; /* the steps since the last commit */
};

/* Adds a step to the open transaction. The arguments are pairs of a placeholder and its text. */
static G_GNUC_NULL_TERMINATED void add_step(struct plan *plan, const unsigned char *template, ...)
{
    g_autoptr(GString) step = g_string_new(plan->transaction->len ? "" : (const char *)step_begin);
    g_string_append(step, (const char *)template);
    g_string_replace(step, ":schema", plan->schema, 0);
    va_list pairs;
    va_start(pairs, template);
    for (const char *placeholder; (placeholder = va_arg(pairs, const char *));)
        g_string_replace(step, placeholder, va_arg(pairs, const char *), 0);
    va_end(pairs);
    g_string_append(plan->transaction, step->str);
}

static void commit(struct plan *plan)
{
    if (plan->transaction->len)
        g_ptr_array_add(plan->scripts, g_strconcat(plan->transaction->str, "COMMIT;\n", NULL));
    g_string_truncate(plan->transaction, 0);
}

static void add_format(struct plan *plan, int format)
{
    g_autofree char *number = g_strdup_printf("%d", format);
    /* Format 2 built its indexes beside working daemons, which no transaction can. */
    add_step(plan, step_format, ":number", number, ":is_missing", formats[format - 1].is_missing,
             ":body", (const char *)formats[format - 1].sql, "INDEX CONCURRENTLY", "INDEX", NULL);
}

GPtrArray *migration_plan(const char *schema, struct progress progress)
{
    g_autoptr(GString) transaction = g_string_new(NULL);
    struct plan plan = {schema, g_ptr_array_new_with_free_func(g_free), transaction};

    if (progress.format == 0)
        add_format(&plan, 1);
    if (progress.format < LEDGER_FORMAT)
        add_step(&plan, step_lock_out, ":number", G_STRINGIFY(LEDGER_FORMAT), NULL);
    /* Older daemons must see that they are locked out. A new ledger appears whole. */
    if (progress.format > 0 && progress.format < LEDGER_FORMAT) {
        commit(&plan);
        add_step(&plan, step_await_claims, ":number", G_STRINGIFY(LEDGER_FORMAT), NULL);
    }
    for (int format = MAX(progress.format + 1, 2); format <= LEDGER_FORMAT; format++)
        add_format(&plan, format);
    if (!progress.has_functions) {
        g_autofree char *functions = function_set_sql();
        add_step(&plan, step_functions, ":release", ALERTD_VERSION, ":hash", function_set_hash(),
                 ":body", functions, NULL);
    }
    commit(&plan);
    return plan.scripts;
}

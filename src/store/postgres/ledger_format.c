/* Whether the ledger's format suits this release. Nothing here writes. */
#include "function_set.h"
#include "ledger_state.h"

bool ledger_refuse_old(GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "the ledger is too old for alertd " ALERTD_VERSION "; run alertd migrate");
}

bool ledger_miss(struct ledger *ledger, GError **error)
{
    ledger->is_missing = true;
    return error_set(error, ERROR_INVALID,
                     "the ledger has gone from the schema %s; restore it, or run alertd migrate to "
                     "start over with an empty one",
                     ledger->settings->schema);
}

bool ledger_is_missing(const struct ledger *ledger)
{
    return ledger->is_missing;
}

/* A row in `migration` locks out every release of an earlier format. Format 2 has none; it is known
 * by its table `function_set`. */
static bool read_format(struct ledger *ledger, bool has_function_sets, struct progress *progress,
                        GError **error)
{
    const char *schema = ledger->settings->schema;
    g_autofree char *has_functions = g_strdup_printf(
        "EXISTS (SELECT FROM \"%s\".function_set WHERE hash = '%s')", schema, function_set_hash());
    g_autofree char *sql = g_strdup_printf(
        "SELECT max(version), max(version) FILTER (WHERE applied_at IS NOT NULL), %s"
        " FROM \"%s\".migration",
        has_function_sets ? has_functions : "false", schema);
    g_autoptr(PGresult) row = ledger_query(ledger, sql, error);
    if (!row)
        return false;
    int newest = (int)cell_number(row, 0, 0);
    int applied = (int)cell_number(row, 0, 1);
    *progress = (struct progress){MAX(applied, has_function_sets ? 2 : 1), cell_flag(row, 0, 2)};
    ledger->is_too_new = newest > LEDGER_FORMAT;
    return newest <= LEDGER_FORMAT ||
           error_set(error, ERROR_INVALID,
                     "the ledger is too new: its format %d does not serve alertd " ALERTD_VERSION
                     "; upgrade alertd",
                     newest);
}

bool ledger_read_progress(struct ledger *ledger, struct progress *progress, GError **error)
{
    /* A restore adds the tables' keys after all their rows. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint,"
        " bool_or(relname = 'migration'), bool_or(relname = 'function_set'),"
        " bool_or(NOT relhasindex)"
        " FROM pg_class WHERE relnamespace = to_regnamespace('\"%s\"')"
        " AND relname IN ('migration', 'function_set', 'origin', 'channel', 'daemon',"
        " 'delivery', 'cooldown', 'queue', 'mute', 'recipient')",
        ledger->settings->schema);
    g_autoptr(PGresult) row = ledger_query(ledger, sql, error);
    if (!row)
        return false;
    ledger_set_clock(ledger, cell_number(row, 0, 0));
    *progress = (struct progress){0};
    bool is_incomplete = cell_flag(row, 0, 1) && cell_flag(row, 0, 3);
    if (cell_flag(row, 0, 1) && !ledger->is_on_trial)
        ledger->is_missing = is_incomplete;
    if (is_incomplete)
        return error_set(error, ERROR_INVALID,
                         "the ledger is incomplete: a restore is under way, or was cut short");
    if (cell_flag(row, 0, 1))
        return read_format(ledger, cell_flag(row, 0, 2), progress, error);
    ledger->is_too_new = false;
    return true;
}

bool ledger_inspect(struct ledger *ledger, enum ledger_age *age, GError **error)
{
    struct progress progress;
    if (!ledger_read_progress(ledger, &progress, error))
        return false;
    *age = progress.has_functions ? LEDGER_CURRENT : progress.format ? LEDGER_OLDER : LEDGER_ABSENT;
    return true;
}

bool ledger_find(struct ledger *ledger, bool *is_there, GError **error)
{
    enum ledger_age age;
    if (!ledger_inspect(ledger, &age, error))
        return false;
    *is_there = age == LEDGER_CURRENT;
    return age != LEDGER_OLDER || ledger_refuse_old(error);
}

bool ledger_check_format(struct ledger *ledger, GError **error)
{
    struct progress progress;
    return ledger_read_progress(ledger, &progress, error) &&
           (progress.format > 0 || ledger_miss(ledger, error)) &&
           (progress.has_functions ||
            error_set(error, ERROR_INVALID, "the ledger has lost this release's functions"));
}

#include "alertd/ops/ops.h"

#include "alertd/store/ledger_renames.h"

#define OPS_ERROR g_quark_from_static_string("alertd-ops")

bool ops_connect(struct ops *ops, enum ledger_need need, GError **error)
{
    bool is_there = false;
    if (!ledger_find(ops->ledger, &is_there, error))
        return false;
    if (is_there)
        return ledger_follow_renames(ops->ledger, ops->config, error);
    ops->ledger = NULL;
    return need == LEDGER_OPTIONAL ||
           ops_fail(error, FAILURE_UNAVAILABLE,
                    "the schema %s holds no ledger yet; start the daemon or run alertd migrate",
                    ops->config->postgres.schema);
}

wall_time ops_now(const struct ops *ops)
{
    return ops->ledger ? ledger_now(ops->ledger) : clock_wall();
}

void ops_progress(const struct ops *ops, const char *format, ...)
{
    if (!ops->on_progress)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *step = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ops->on_progress(step);
}

bool ops_fail(GError **error, enum failure failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(OPS_ERROR, (int)failure, format, arguments));
    va_end(arguments);
    return false;
}

enum failure ops_failure(const GError *error)
{
    if (error->domain == OPS_ERROR)
        return (enum failure)error->code;
    return error->code == ERROR_INVALID ? FAILURE_CONFIG : FAILURE_UNAVAILABLE;
}

#include "checkup.h"

void checkup_turn_to(struct checkup *checkup, const char *kind, const char *name)
{
    g_snprintf(checkup->part, sizeof checkup->part, "%s%s%s", kind, *name ? " " : "", name);
    ops_progress(checkup->ops, "checking %s", checkup->part);
}

void checkup_find(struct checkup *checkup, enum check_result result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    checkup->worst = MAX(checkup->worst, result);
    checkup->on_finding(checkup->context, &(struct check_finding){checkup->part, result, detail});
}

void checkup_find_failure(struct checkup *checkup, struct place place, const GError *error)
{
    if (error->code != ERROR_INVALID)
        checkup_find(checkup, CHECK_UNREACHABLE, "%s", error->message);
    else if (!place.file || g_str_has_prefix(error->message, place.file))
        checkup_find(checkup, CHECK_ERROR, "%s", error->message);
    else
        checkup_find(checkup, CHECK_ERROR, "%s:%u: %s", place.file, place.line, error->message);
}

#include "verdict.h"

#include <fnmatch.h>
#include <glib.h>

static const struct verdict statuses[] = {
    /* These are about this request, but do not say whether the number or our own template is
     * wrong. Other requests may pass, and this one may once the template is mended. */
    {"400", OUTCOME_TEMPORARY, NULL},
    {"409", OUTCOME_TEMPORARY, NULL},
    {"41[34]", OUTCOME_TEMPORARY, NULL},
    {"422", OUTCOME_TEMPORARY, NULL},
    /* A proxy passed the request on and heard nothing. */
    {"504", OUTCOME_UNKNOWN, NULL},
    {"3*", OUTCOME_CHANNEL_FAULT, "url"},
    {"404", OUTCOME_CHANNEL_FAULT, "url"},
    {"410", OUTCOME_CHANNEL_FAULT, "url"},
    {"429", OUTCOME_CHANNEL_FAULT, "rate"},
    {"*", OUTCOME_CHANNEL_FAULT, NULL},
    {0},
};

const struct verdict *verdict_find(const struct verdict *table, const char *code)
{
    for (const struct verdict *row = table; code && row->code; row++)
        if (fnmatch(row->code, code, 0) == 0)
            return row;
    return NULL;
}

const struct verdict *verdict_of_status(const struct verdict *exceptions, unsigned status)
{
    char code[16];
    g_snprintf(code, sizeof code, "%u", status);
    const struct verdict *exception = exceptions ? verdict_find(exceptions, code) : NULL;
    return exception ? exception : verdict_find(statuses, code);
}

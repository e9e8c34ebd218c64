#include "meaning.h"

#include <fnmatch.h>
#include <glib.h>

static const struct meaning statuses[] = {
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

const struct meaning *meaning_find(const struct meaning *table, const char *code)
{
    for (const struct meaning *row = table; code && row->code; row++)
        if (fnmatch(row->code, code, 0) == 0)
            return row;
    return NULL;
}

const struct meaning *meaning_of_status(const struct meaning *exceptions, unsigned status)
{
    char code[16];
    g_snprintf(code, sizeof code, "%u", status);
    const struct meaning *exception = exceptions ? meaning_find(exceptions, code) : NULL;
    return exception ? exception : meaning_find(statuses, code);
}

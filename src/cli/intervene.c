#include "intervene.h"

#include "output.h"

int intervene(const struct invocation *call, struct intervener intervener)
{
    g_autofree char *who = command_user();
    int code = EX_OK;
    for (const char **typed = call->operands; *typed; typed++) {
        g_autofree char *delivery = g_strstrip(g_ascii_strdown(*typed, -1));
        g_autoptr(GStringChunk) text = g_string_chunk_new(256);
        g_autoptr(GError) error = NULL;
        struct intervention found = {0};
        if (!intervener.change(call->ledger, delivery, who, &found, text, &error))
            return command_fail(error);

        if (!found.status)
            complain("there is no delivery %s; alertd history lists them", *typed);
        else if (found.is_claimed)
            complain("a daemon is working on %s; try again in a moment", delivery);
        else
            intervener.follow_up(call, delivery, &found);
        if (!found.is_changed)
            code = MAX(code, found.is_claimed ? EX_TEMPFAIL : EX_DATAERR);
    }
    return code;
}

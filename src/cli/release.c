#include "alertd/store/ledger_admin.h"
#include "names.h"
#include "output.h"

#include <inttypes.h>

static int release(const struct invocation *call)
{
    const struct rule *rule = names_rule(call->config, call->operands[0]);
    if (!rule)
        return EX_USAGE;
    g_autofree char *who = command_user();
    g_autoptr(GError) error = NULL;
    int64_t held = 0;
    if (!ledger_release(call->ledger, rule, who, &held, &error))
        return command_fail(error);
    if (held)
        say("The next scan of %s passes the brake, which holds %" PRId64 " alert%s.", rule->name,
            held, plural(held));
    else
        say("No brake holds %s, so nothing is released.", rule->name);
    return EX_OK;
}

const struct command release_command = {
    .name = "release",
    .operands = "RULE",
    .summary = "Let one scan pass the brake that holds a rule",
    .least = 1,
    .most = 1,
    .needs = NEEDS_LEDGER,
    .run = release,
};

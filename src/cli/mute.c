#include "alertd/store/ledger_admin.h"
#include "lookup.h"
#include "names.h"
#include "output.h"

static int set_mute(const struct invocation *call)
{
    bool is_muted = call->command == &mute_command;
    const struct channel *channel = names_channel(call->config, call->operands[1]);
    if (!channel)
        return EX_USAGE;
    g_autofree char *account = NULL;
    int code = lookup_account(call, call->operands[0], &account);
    if (code != EX_OK)
        return code;

    g_autofree char *who = command_user();
    g_autoptr(GError) error = NULL;
    bool is_changed = false;
    if (!ledger_set_mute(call->ledger, account, channel->ledger_name, is_muted, who, &is_changed,
                         &error))
        return command_fail(error);
    if (is_changed)
        say("Account %s is %s muted on %s.", account, is_muted ? "now" : "no longer",
            channel->name);
    else
        say("Account %s was %s muted on %s.", account, is_muted ? "already" : "not", channel->name);
    return EX_OK;
}

const struct command mute_command = {
    .name = "mute",
    .operands = "ID CHANNEL",
    .summary = "Send an account nothing more on a channel",
    .least = 2,
    .most = 2,
    .needs = NEEDS_LEDGER,
    .run = set_mute,
};

const struct command unmute_command = {
    .name = "unmute",
    .operands = "ID CHANNEL",
    .summary = "Lift a mute, the operator's or a provider's",
    .least = 2,
    .most = 2,
    .needs = NEEDS_LEDGER,
    .run = set_mute,
};

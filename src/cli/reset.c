#include "alertd/store/ledger_admin.h"
#include "lookup.h"
#include "names.h"
#include "output.h"

/* Deletes the keys that fit `scope`, whose NULL rule or channel stands for all. */
static bool forget_keys(const struct invocation *call, struct cooldown_key scope, GError **error)
{
    const struct config *config = call->config;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        for (size_t i = 0; i < rule->channel_count; i++) {
            struct cooldown_key key = {.rule = rule->ledger_name,
                                       .channel = rule->channels[i].channel->ledger_name,
                                       .account = scope.account};
            if (g_str_equal(key.rule, text_or(scope.rule, key.rule)) &&
                g_str_equal(key.channel, text_or(scope.channel, key.channel)))
                g_ptr_array_add(keys, g_memdup2(&key, sizeof key));
        }
    return keys->len == 0 ||
           gate_forget(call->gate, (struct cooldown_key **)keys->pdata, keys->len, error);
}

static int reset(const struct invocation *call)
{
    struct cooldown_key scope = {0};
    if (!names_read_scope(call, &scope.rule, &scope.channel))
        return EX_USAGE;
    g_autofree char *account = NULL;
    int code = lookup_account(call, call->operands[0], &account);
    if (code != EX_OK)
        return code;
    scope.account = account;

    /* The ledger goes first, or a scan could restore the keys from it. */
    g_autofree char *who = command_user();
    g_autoptr(GError) error = NULL;
    if (!ledger_reset(call->ledger, account, scope.rule, scope.channel, who, &error))
        return command_fail(error);
    if (!forget_keys(call, scope, &error)) {
        complain("the keys in Redis may still suppress; run this again when it is back: %s",
                 error->message);
        return EX_UNAVAILABLE;
    }
    say("Account %s is reset; alertd explain tells what the next scan will do.", account);
    return EX_OK;
}

const struct command reset_command = {
    .name = "reset",
    .operands = "ID",
    .summary = "End an account's cooldowns",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_RULE) | TAKES(OPTION_CHANNEL),
    .needs = NEEDS_LEDGER,
    .run = reset,
};

#include "command.h"

#include "output.h"

int command_exit_code(const GError *error)
{
    return error->code == ERROR_INVALID ? EX_CONFIG : EX_UNAVAILABLE;
}

int command_fail(const GError *error)
{
    complain("%s", error->message);
    return command_exit_code(error);
}

bool command_find_ledger(struct ledger *ledger, bool *is_there, GError **error)
{
    int version = 0;
    if (!ledger_version(ledger, &version, error))
        return false;
    *is_there = version == LEDGER_VERSION;
    return true;
}

char *command_user(void)
{
    const char *behind_sudo = g_getenv("SUDO_USER");
    g_autofree char *user =
        g_strdup_printf("%s@%s", behind_sudo ? behind_sudo : g_get_user_name(), g_get_host_name());
    return g_str_to_ascii(user, "C");
}

static bool make_stores(struct invocation *call, GError **error)
{
    call->gate = gate_new(&call->config->redis, NULL);
    call->ledger = ledger_new(&call->config->postgres, NULL, error);
    call->source = call->ledger ? source_new(call->config, NULL, error) : NULL;
    if (!call->source)
        g_prefix_error(error, "%s: ", call->config->path);
    return call->source != NULL;
}

static int prepare(struct invocation *call)
{
    enum need needs = call->command->needs;
    g_autoptr(GError) error = NULL;
    if (needs < NEEDS_CONFIG)
        return EX_OK;
    call->config = config_load(call->options[OPTION_CONFIG], &error);
    if (!call->config) {
        complain_lines(error->message);
        return EX_CONFIG;
    }
    if (needs >= NEEDS_STORES && !make_stores(call, &error))
        return command_fail(error);
    if (needs < NEEDS_POSTGRES)
        return EX_OK;

    bool has_ledger = false;
    if (!command_find_ledger(call->ledger, &has_ledger, &error))
        return command_fail(error);
    if (!has_ledger)
        g_clear_pointer(&call->ledger, ledger_free);
    if (has_ledger || needs < NEEDS_LEDGER)
        return EX_OK;
    complain("the schema %s holds no ledger yet; start the daemon or run alertd migrate",
             call->config->postgres.schema);
    return EX_UNAVAILABLE;
}

int command_run(struct invocation *call)
{
    int code = prepare(call);
    if (code == EX_OK)
        code = call->command->run(call);
    g_clear_pointer(&call->source, source_free);
    g_clear_pointer(&call->ledger, ledger_free);
    g_clear_pointer(&call->gate, gate_free);
    g_clear_pointer(&call->config, config_free);
    return code;
}

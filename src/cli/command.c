#include "command.h"

#include "alertd/ops/notes.h"
#include "alertd/sender/types.h"
#include "output.h"

int command_exit_code(const GError *error)
{
    static const int codes[] = {
        [FAILURE_USAGE] = EX_USAGE,
        [FAILURE_NOT_FOUND] = EX_DATAERR,
        [FAILURE_REFUSED] = EX_DATAERR,
        [FAILURE_BUSY] = EX_TEMPFAIL,
        [FAILURE_UNAVAILABLE] = EX_UNAVAILABLE,
        [FAILURE_CONFIG] = EX_CONFIG,
    };
    return codes[ops_failure(error)];
}

void command_warn(const GPtrArray *notes)
{
    for (unsigned i = 0; i < notes->len; i++)
        complain("%s", ((const struct note *)notes->pdata[i])->text);
}

int command_fail(const GError *error)
{
    /* The config's problems follow the first line, each on its own. */
    bool has_problems = ops_failure(error) == FAILURE_CONFIG;
    g_auto(GStrv) parts = g_strsplit(error->message, "\n", has_problems ? 2 : 1);
    complain("%s", text_or(parts[0], ""));
    if (parts[0] && parts[1])
        complain_lines(parts[1]);
    return command_exit_code(error);
}

static char *user_name(void)
{
    const char *behind_sudo = g_getenv("SUDO_USER");
    g_autofree char *user =
        g_strdup_printf("%s@%s", behind_sudo ? behind_sudo : g_get_user_name(), g_get_host_name());
    return g_str_to_ascii(user, "C");
}

static int run_with_stores(struct invocation *call)
{
    const struct config *config = call->config;
    g_autoptr(GError) error = NULL;
    OWNED(ledger) ledger = ledger_new(&config->postgres, NULL, &error);
    OWNED(prefix) prefix = prefix_new(config, ledger, NULL);
    struct source *source = ledger ? source_new(config, prefix, NULL, &error) : NULL;
    if (!source) {
        g_prefix_error(&error, "%s: ", config->path);
        return command_fail(error);
    }
    source_set_patience(source, OPS_PATIENCE);
    OWNED(gate) gate = gate_new(prefix, NULL);
    g_autofree char *who = user_name();
    struct ops ops = {
        config, ledger, prefix, source, gate, .who = who, .on_progress = show_progress};
    call->ledger = ledger;
    call->ops = &ops;

    enum need needs = call->command->needs;
    bool is_ready =
        needs < NEEDS_POSTGRES ||
        ops_connect(&ops, needs == NEEDS_LEDGER ? LEDGER_REQUIRED : LEDGER_OPTIONAL, &error);
    int code = is_ready ? call->command->run(call) : command_fail(error);
    call->ops = NULL;
    source_free(source);
    return code;
}

int command_run(struct invocation *call)
{
    if (call->command->needs == NEEDS_NOTHING)
        return call->command->run(call);
    g_autoptr(GError) error = NULL;
    OWNED(config) config = config_load(call->options[OPTION_CONFIG], channel_types, &error);
    if (!config) {
        complain_lines(error->message);
        return EX_CONFIG;
    }
    call->config = config;
    return call->command->needs == NEEDS_CONFIG ? call->command->run(call) : run_with_stores(call);
}

#include "command.h"
#include "daemon.h"

static int run(const struct invocation *call)
{
    return daemon_run(call->options[OPTION_CONFIG]);
}

static int once(const struct invocation *call)
{
    return daemon_once(call->options[OPTION_CONFIG]);
}

const struct command run_command = {
    .name = "run",
    .operands = "",
    .summary = "Run the daemon in the foreground (the default)",
    .run = run,
};

const struct command once_command = {
    .name = "once",
    .operands = "",
    .summary = "Scan each rule once, send and exit",
    .run = once,
};

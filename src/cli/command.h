/* What a command is, and what it is given. Commands run on the main thread and return their exit
 * code. */
#pragma once

#include "alertd/ops/ops.h"

#include <sysexits.h>

enum option_name {
    OPTION_PRESET,
    OPTION_REDIS,
    OPTION_SMTP,
    OPTION_FROM,
    OPTION_GRANTS,
    OPTION_OFFLINE,
    OPTION_PRINT,
    OPTION_STATUS,
    OPTION_RULE,
    OPTION_CHANNEL,
    OPTION_EVENT,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_ENDED,
    OPTION_LIMIT,
    OPTION_AT_MOST,
    OPTION_TOTAL,
    OPTION_ACCOUNT,
    OPTION_FOR,
    OPTION_TOPIC,
    OPTION_LOCALE,
    OPTION_REFRESH,
    OPTION_PROMETHEUS,
    OPTION_WAIT,
    OPTION_DRY_RUN,
    OPTION_SEND,
    OPTION_WARN_BEFORE,
    OPTION_THRESHOLD,
    OPTION_RUN_OUTS,
    OPTION_NOTICE,
    OPTION_AT,
    OPTION_CSV,
    OPTION_JSON,
    /* For every command: */
    OPTION_CONFIG,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

#define TAKES(option) ((uint64_t)1 << (option))

/* What is made ready before a command runs. Each includes those before it. */
enum need {
    NEEDS_NOTHING,
    NEEDS_CONFIG,
    NEEDS_STORES,   /* made, but not yet connected */
    NEEDS_POSTGRES, /* it answers; `ops->ledger` is NULL if it holds none yet */
    NEEDS_LEDGER,
};

struct invocation {
    const struct command *command;     /* NULL only beside --help or --version */
    const char *options[OPTION_COUNT]; /* NULL if not given; empty for a switch */
    const char **operands;             /* ends in NULL */
    unsigned operand_count;

    struct config *config;
    struct ledger *ledger; /* also where the schema holds none yet */
    const struct ops *ops; /* from NEEDS_STORES on */
};

struct command {
    const char *name, *operands, *summary;
    unsigned least, most; /* operands */
    uint64_t options;     /* TAKES() of each */
    enum need needs;
    int (*run)(const struct invocation *call);
};

extern const struct command init_command;
extern const struct command run_command, once_command, check_command, migrate_command,
    preview_command, test_command, explain_command, history_command, status_command, emit_command,
    retry_command, cancel_command, reset_command, mute_command, unmute_command, release_command,
    report_command, forget_command, bounce_command, backtest_command, digest_command,
    warned_command;

/* Makes ready what the command needs, runs it and cleans up. */
int command_run(struct invocation *call);

int command_exit_code(const GError *error);
/* Tells of each `struct note` on standard error. */
void command_warn(const GPtrArray *notes);
/* Tells of the error, and returns its exit code. */
int command_fail(const GError *error);

#include "arguments.h"

#include "output.h"
#include "table.h"

#include <getopt.h>

#define DEFAULT_CONFIG "/etc/alertd.conf"
#define COMMON_OPTIONS (TAKES(OPTION_CONFIG) | TAKES(OPTION_HELP) | TAKES(OPTION_VERSION))
/* What getopt_long() returns for an operand, and for the first of the options. */
#define OPERAND 1
#define FIRST_OPTION 256

static const struct command *const commands[] = {
    &init_command,    &run_command,    &once_command,     &check_command,  &migrate_command,
    &preview_command, &test_command,   &explain_command,  &warned_command, &history_command,
    &status_command,  &report_command, &backtest_command, &emit_command,   &retry_command,
    &cancel_command,  &reset_command,  &mute_command,     &unmute_command, &release_command,
    &forget_command,  &bounce_command, &digest_command,
};

static const struct {
    const char *name, *value, *meaning;
    char letter;
} options[OPTION_COUNT] = {
    [OPTION_PRESET] = {"preset", "NAME", "use this preset, or the one in this file", 0},
    [OPTION_REDIS] = {"redis", "URL", "the Redis to write into the config", 0},
    [OPTION_SMTP] = {"smtp", "URL", "the mail server, such as smtp://USER:PASSWORD@HOST:587", 0},
    [OPTION_FROM] = {"from", "ADDRESS", "the mails' sender", 0},
    [OPTION_GRANTS] = {"grants", NULL, "print instead the SQL for a role that may read just that",
                       0},
    [OPTION_OFFLINE] = {"offline", NULL, "check the file alone, and reach no service", 0},
    [OPTION_PRINT] = {"print", NULL, "print the SQL instead of running it", 0},
    [OPTION_STATUS] = {"status", "STATUS", "only with this status, such as failed", 0},
    [OPTION_RULE] = {"rule", "NAME", "for this rule or route", 0},
    [OPTION_CHANNEL] = {"channel", "NAME", "on this channel", 0},
    [OPTION_EVENT] = {"event", "ID", "only those caused by the event with this id", 0},
    [OPTION_SINCE] = {"since", "WHEN", "only since then: 2h, 2026-01-05 or '2026-01-05 09:00'", 0},
    [OPTION_UNTIL] = {"until", "WHEN", "only before then, written in the same way", 0},
    [OPTION_ACCOUNT] = {"account", "ID", "for this account", 0},
    [OPTION_FOR] = {"for", "LENGTH", "end by itself after this long, such as 7d", 0},
    [OPTION_TOPIC] = {"topic", "NAME", "only the messages of this topic", 0},
    [OPTION_LIMIT] = {"limit", "COUNT", "at most this many (100), or all", 0},
    [OPTION_ENDED] = {"ended", NULL, "go by when they ended, as report does", 0},
    [OPTION_AT_MOST] = {"at-most", "COUNT", "act only if there are no more than this", 0},
    [OPTION_TOTAL] = {"total", NULL, "print only the sum of all rows", 0},
    [OPTION_LOCALE] = {"locale", "LOCALE", "in this language, such as zh-CN", 0},
    [OPTION_REFRESH] = {"refresh", NULL, "ask the providers what became of them", 0},
    [OPTION_PROMETHEUS] = {"prometheus", NULL, "print metrics for the textfile collector", 0},
    [OPTION_WAIT] = {"wait", NULL, "handle it here, and report each delivery", 0},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "say what it holds, and record nothing", 0},
    [OPTION_SEND] = {"send", NULL, "send it now", 0},
    [OPTION_WARN_BEFORE] = {"warn-before", "LENGTH", "try this warn_before, such as 3d", 0},
    [OPTION_THRESHOLD] = {"threshold", "AMOUNT", "try this threshold for every account", 0},
    [OPTION_RUN_OUTS] = {"run-outs", NULL, "count who ran out, and who was warned before", 0},
    [OPTION_NOTICE] = {"notice", "LENGTH", "a warning is in time from this long ahead (1d)", 0},
    [OPTION_AT] = {"at", "WHEN", "as of then: 2h, 2026-01-05 or '2026-01-05 09:00'", 0},
    [OPTION_CSV] = {"csv", NULL, "print CSV, for a spreadsheet", 0},
    [OPTION_JSON] = {"json", NULL, "print JSON", 0},
    [OPTION_CONFIG] = {"config", "FILE", "read this file instead of " DEFAULT_CONFIG, 'c'},
    [OPTION_HELP] = {"help", NULL, "print this help", 'h'},
    [OPTION_VERSION] = {"version", NULL, "print the version", 'V'},
};

static void list_options(uint64_t taken)
{
    OWNED(table) table = table_new(2);
    for (unsigned i = 0; i < OPTION_COUNT; i++) {
        if (!(taken & TAKES(i)))
            continue;
        const char short_form[] = {'-', options[i].letter, ',', '\0'};
        table_cell(table, "%3s --%s %s", options[i].letter ? short_form : "", options[i].name,
                   options[i].value ? options[i].value : "");
        table_cell(table, "%s", options[i].meaning);
        table_end_row(table);
    }
    say_heading("Options:");
    table_print(table);
}

static void list_commands(void)
{
    OWNED(table) table = table_new(2);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        table_cell(table, "%s %s", commands[i]->name, commands[i]->operands);
        table_cell(table, "%s", commands[i]->summary);
        table_end_row(table);
    }
    say_heading("Commands:");
    table_print(table);
}

void arguments_help(const struct command *command)
{
    if (command) {
        say("Usage: alertd %s [OPTION...]%s%s", command->name, *command->operands ? " " : "",
            command->operands);
        say("%s.", command->summary);
        list_options(command->options | COMMON_OPTIONS);
        return;
    }
    say("Usage: alertd [-c FILE] [COMMAND]");
    say("Alerts prepaid customers of low balances. Each command has a --help; see also alertd(8).");
    list_commands();
    list_options(COMMON_OPTIONS);
}

static bool note_option(int found, struct invocation *call)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (found != FIRST_OPTION + i && found != options[i].letter)
            continue;
        if (options[i].value && call->options[i])
            return complain("--%s is given twice", options[i].name);
        call->options[i] = optarg ? optarg : "";
    }
    return true;
}

static bool read_words(int argc, char **argv, struct invocation *call)
{
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        known[i] = (struct option){.name = options[i].name,
                                   .has_arg = options[i].value ? required_argument : no_argument,
                                   .val = FIRST_OPTION + i};
    for (;;) {
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, "-:c:hV", known, NULL);
        if (found == -1)
            break;
        if (found == '?')
            return complain("unknown option %s; see alertd --help", word);
        if (found == ':')
            return complain("%s needs a value", word);
        if (found == OPERAND)
            call->operands[call->operand_count++] = optarg;
        else if (!note_option(found, call))
            return false;
    }
    while (optind < argc)
        call->operands[call->operand_count++] = argv[optind++];
    return true;
}

/* The first operand names the command. */
static bool take_command(struct invocation *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(call->operands[0], commands[i]->name))
            call->command = commands[i];
    if (!call->command)
        return complain("unknown command %s; see alertd --help", call->operands[0]);
    memmove(call->operands, call->operands + 1, call->operand_count-- * sizeof *call->operands);
    return true;
}

static bool suits_command(const struct invocation *call)
{
    const struct command *command = call->command;
    for (unsigned i = 0; i < OPTION_COUNT; i++)
        if (call->options[i] && !((command->options | COMMON_OPTIONS) & TAKES(i)))
            return complain("%s takes no --%s; see alertd %s --help", command->name,
                            options[i].name, command->name);
    if (call->operand_count < command->least)
        return complain("%s needs %s", command->name, command->operands);
    if (call->operand_count > command->most)
        return complain("%s is one word too many for %s%s", call->operands[command->most],
                        command->name, command->most ? "; quote a value that has spaces" : "");
    for (unsigned i = 0; i < call->operand_count; i++)
        if (!*call->operands[i] || !g_utf8_validate(call->operands[i], -1, NULL))
            return complain("%s needs %s, in UTF-8 and not empty", command->name,
                            command->operands);
    return true;
}

bool arguments_read(int argc, char **argv, struct invocation *call)
{
    call->operands = g_new0(const char *, (size_t)argc + 1);
    if (!read_words(argc, argv, call) || (call->operand_count > 0 && !take_command(call)))
        return false;
    if (call->options[OPTION_HELP] || call->options[OPTION_VERSION])
        return true;
    if (!call->command)
        call->command = &run_command;
    if (!call->options[OPTION_CONFIG])
        call->options[OPTION_CONFIG] = DEFAULT_CONFIG;
    return suits_command(call);
}

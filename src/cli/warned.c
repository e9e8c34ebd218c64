#include "command.h"
#include "episodes.h"
#include "output.h"

#define EX_NOT_WARNED 1

static void print_text(const struct warning *warning)
{
    struct time_text had = clock_format_length(warning->at - warning->warned_at);
    if (warning->is_warned)
        say_in(TONE_GOOD, "Yes: account %s was warned at %s, with %s of notice.", warning->account,
               local_time(warning->warned_at).text, had.text);
    else if (warning->warned_at)
        say_in(TONE_WARY, "No: account %s was warned at %s, with %s of notice, which is under %s.",
               warning->account, local_time(warning->warned_at).text, had.text,
               clock_format_length(warning->notice).text);
    else
        say_in(TONE_WARY, "No: account %s %s at %s.", warning->account,
               warning->worst ? "had not been warned in the episode that was open"
                              : "had no open episode",
               local_time(warning->at).text);
    for (unsigned i = 0; i < warning->episodes->len; i++) {
        g_autofree char *story = episode_story(
            warning->config, &g_array_index(warning->episodes, struct episode_report, i));
        say("%s", story);
    }
}

static int ask(const struct invocation *call)
{
    struct warning_query query = {.account = call->operands[0],
                                  .notice = call->options[OPTION_NOTICE],
                                  .at = call->options[OPTION_AT],
                                  .rule = call->options[OPTION_RULE]};
    g_autoptr(GError) error = NULL;
    OWNED(warning) warning = warning_find(call->ops, &query, &error);
    if (!warning)
        return command_fail(error);
    if (call->options[OPTION_JSON])
        print_json(warning_json(warning));
    else
        print_text(warning);
    return warning->is_warned ? EX_OK : EX_NOT_WARNED;
}

const struct command warned_command = {
    .name = "warned",
    .operands = "ID",
    .summary = "Say whether an account was warned in time",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_NOTICE) | TAKES(OPTION_AT) | TAKES(OPTION_RULE) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = ask,
};

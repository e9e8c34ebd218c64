#include "alertd/core/address.h"
#include "alertd/ops/actions.h"
#include "alertd/ops/trial.h"
#include "command.h"
#include "output.h"

static const struct {
    const char *meaning;
    int exit_code;
} outcomes[] = {
    [OUTCOME_ACCEPTED] = {"Accepted", EX_OK},
    [OUTCOME_UNKNOWN] = {"It left, but no answer came", EX_UNAVAILABLE},
    [OUTCOME_CHANNEL_FAULT] = {"The channel does not work", EX_UNAVAILABLE},
    [OUTCOME_TEMPORARY] = {"Refused for now", EX_UNAVAILABLE},
    [OUTCOME_REFUSED] = {"Refused", EX_DATAERR},
    [OUTCOME_UNSUBSCRIBED] = {"The recipient has unsubscribed", EX_DATAERR},
};

static void print_text(const struct trial *trial)
{
    const struct channel *channel = trial->channel;
    bool is_accepted = trial->outcome == OUTCOME_ACCEPTED;
    say_in(is_accepted ? TONE_GOOD : TONE_BAD, "%s: %s", outcomes[trial->outcome].meaning,
           trial->result.reply);
    g_autofree char *to = address_shown(trial->address);
    if (is_accepted)
        say("The sample %s went to %s.", trial->id.text, text_or(to, channel->name));
    else if (trial->result.key)
        say("See %s in [channel %s] at %s:%u.", trial->result.key, channel->name,
            channel->place.file, channel->place.line);
    if (!is_accepted && trial->made_up && !g_str_has_prefix(trial->made_up, "event."))
        say("The sample has no {{%s}}; name an account with --account ID.", trial->made_up);
}

/* A test needs no ledger, so nothing is said if there is none. */
static void clear_outage(struct ops ops, const struct channel *channel)
{
    ledger_set_on_trial(ops.ledger, true);
    json_auto_t *result =
        ops_connect(&ops, LEDGER_REQUIRED, NULL) ? action_clear(&ops, channel->name, NULL) : NULL;
    if (json_is_true(json_object_get(result, "changed")))
        complain("%s", json_string_value(json_object_get(result, "message")));
}

static int test(const struct invocation *call)
{
    struct trial_request request = {.channel = call->operands[0],
                                    .address = call->operands[1],
                                    .rule = call->options[OPTION_RULE],
                                    .locale = call->options[OPTION_LOCALE],
                                    .account = call->options[OPTION_ACCOUNT]};
    g_autoptr(GError) error = NULL;
    OWNED(trial) trial = trial_run(call->ops, &request, &error);
    if (!trial)
        return command_fail(error);
    if (call->options[OPTION_JSON])
        print_json(trial_json(trial));
    else
        print_text(trial);
    if (trial->outcome == OUTCOME_ACCEPTED)
        clear_outage(*call->ops, trial->channel);
    return outcomes[trial->outcome].exit_code;
}

const struct command test_command = {
    .name = "test",
    .operands = "CHANNEL [ADDRESS]",
    .summary = "Send one real sample message, and show the answer",
    .least = 1,
    .most = 2,
    .options =
        TAKES(OPTION_RULE) | TAKES(OPTION_ACCOUNT) | TAKES(OPTION_LOCALE) | TAKES(OPTION_JSON),
    .needs = NEEDS_STORES,
    .run = test,
};

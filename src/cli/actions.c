/* The commands that change something, and answer with one line. */
#include "alertd/ops/actions.h"
#include "deliveries.h"
#include "output.h"

#define BULK_OPTIONS (DELIVERY_FILTERS | TAKES(OPTION_ACCOUNT) | TAKES(OPTION_AT_MOST))

/* Takes over `result`, which is NULL beside an error. */
static int show(const struct invocation *call, json_t *result, GError **error)
{
    if (!result) {
        action_admit_doubt(error);
        return command_fail(*error);
    }
    if (call->options[OPTION_JSON]) {
        print_json(result);
    } else {
        say("%s", json_string_value(json_object_get(result, "message")));
        json_decref(result);
    }
    return EX_OK;
}

static bool has_filter(const struct invocation *call)
{
    for (unsigned i = 0; i < OPTION_COUNT; i++)
        if (call->options[i] && BULK_OPTIONS & TAKES(i))
            return true;
    return false;
}

static int for_all_that_match(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    struct history_query query = delivery_query(call, call->options[OPTION_ACCOUNT]);
    json_t *result =
        action_bulk(call->ops, call->command->name, &query, call->options[OPTION_AT_MOST], &error);
    return show(call, result, &error);
}

/* Goes on past a delivery that is refused, but not past a failing ledger. */
static int for_each_delivery(const struct invocation *call,
                             json_t *(*action)(const struct ops *, const char *, GError **))
{
    if (has_filter(call) == (call->operand_count > 0)) {
        complain("%s needs either DELIVERY... or a filter, such as --status", call->command->name);
        return EX_USAGE;
    }
    if (has_filter(call))
        return for_all_that_match(call);
    int code = EX_OK;
    for (const char **delivery = call->operands; *delivery; delivery++) {
        g_autoptr(GError) error = NULL;
        json_t *result = action(call->ops, *delivery, &error);
        int own = show(call, result, &error);
        if (own == EX_UNAVAILABLE || own == EX_CONFIG)
            return own;
        code = MAX(code, own);
    }
    return code;
}

static int retry(const struct invocation *call)
{
    return for_each_delivery(call, action_retry);
}

static int cancel(const struct invocation *call)
{
    return for_each_delivery(call, action_cancel);
}

static int reset(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_reset(call->ops, call->operands[0], call->options[OPTION_RULE],
                                  call->options[OPTION_CHANNEL], &error);
    return show(call, result, &error);
}

static struct mute_order order_of(const struct invocation *call)
{
    return (struct mute_order){call->operands[0], call->operands[1], call->options[OPTION_TOPIC],
                               .length = call->options[OPTION_FOR]};
}

static int mute(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_mute(call->ops, order_of(call), &error);
    return show(call, result, &error);
}

static int unmute(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_unmute(call->ops, order_of(call), &error);
    return show(call, result, &error);
}

static int release(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_release(
        call->ops,
        (struct release_order){call->operands[0], .at_most = call->options[OPTION_AT_MOST]},
        &error);
    return show(call, result, &error);
}

static int forget(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    json_t *result = action_forget(call->ops, call->operands[0], &error);
    return show(call, result, &error);
}

const struct command retry_command = {
    .name = "retry",
    .operands = "[DELIVERY...]",
    .summary = "Try again now, whether it waits or has ended unsent",
    .most = UINT_MAX,
    .options = BULK_OPTIONS | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = retry,
};

const struct command cancel_command = {
    .name = "cancel",
    .operands = "[DELIVERY...]",
    .summary = "End a delivery that waits",
    .most = UINT_MAX,
    .options = BULK_OPTIONS | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = cancel,
};

const struct command reset_command = {
    .name = "reset",
    .operands = "ID",
    .summary = "End an account's cooldowns, and alert it now if it is due",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_RULE) | TAKES(OPTION_CHANNEL) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = reset,
};

const struct command mute_command = {
    .name = "mute",
    .operands = "ID CHANNEL",
    .summary = "Send an account, or an address, nothing more on a channel",
    .least = 2,
    .most = 2,
    .options = TAKES(OPTION_FOR) | TAKES(OPTION_TOPIC) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = mute,
};

const struct command unmute_command = {
    .name = "unmute",
    .operands = "ID CHANNEL",
    .summary = "Lift an operator's mute, or else the customer's opt-out",
    .least = 2,
    .most = 2,
    .options = TAKES(OPTION_TOPIC) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = unmute,
};

const struct command release_command = {
    .name = "release",
    .operands = "RULE",
    .summary = "Let one scan pass the brake that holds a rule",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_AT_MOST) | TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = release,
};

const struct command forget_command = {
    .name = "forget",
    .operands = "ID",
    .summary = "Erase an account's addresses, texts and past",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_JSON),
    .needs = NEEDS_LEDGER,
    .run = forget,
};

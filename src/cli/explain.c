/* Answers "why did this customer get no alert?". */
#include "command.h"
#include "explain_text.h"
#include "output.h"

/* Adds to `json`, or prints if that is NULL. */
static int explain_account(const struct invocation *call, const char *id, json_t *json)
{
    g_autoptr(GError) error = NULL;
    OWNED(explanation) explanation = explanation_make(call->ops, id, &error);
    if (!explanation)
        return command_fail(error);
    if (json)
        json_array_append_new(json, explanation_json(explanation));
    else
        print_explanation(explanation);
    for (size_t i = 0; i < explanation->rule_count; i++)
        if (explanation->rules[i].failure)
            return command_exit_code(explanation->rules[i].failure);
    return EX_OK;
}

static int explain(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ids = explain_find(call->ops, call->operands[0], &error);
    if (!ids) {
        if (call->options[OPTION_JSON] && ops_failure(error) == FAILURE_NOT_FOUND)
            print_json(json_array());
        return command_fail(error);
    }

    json_t *json = call->options[OPTION_JSON] ? json_array() : NULL;
    int code = EX_OK;
    for (unsigned i = 0; i < MIN(ids->len, EXPLAIN_MOST_ACCOUNTS); i++) {
        int result = explain_account(call, ids->pdata[i], json);
        code = MAX(code, result);
    }
    if (json)
        print_json(json);
    if (ids->len > EXPLAIN_MOST_ACCOUNTS)
        complain("more accounts have this address; ask for them by id");
    return code;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "ID-OR-ADDRESS",
    .summary = "Say why an account is alerted, or is not",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_JSON),
    .needs = NEEDS_POSTGRES,
    .run = explain,
};

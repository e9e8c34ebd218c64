/* An action happens once, however often its request is sent. */
#include "alertd/ops/actions.h"
#include "alertd/store/ledger_admin.h"

/* How long after the first request a second still waits for its answer, as after a double click. */
#define PATIENCE (5 * SECOND)
#define POLL_EVERY ((millis)50)

void action_admit_doubt(GError **error)
{
    if (error && *error && ops_failure(*error) == FAILURE_UNAVAILABLE)
        g_prefix_error(error,
                       "this may have taken effect all the same, so look before you try again: ");
}

static json_t *act(const struct ops *ops, const char *key, action_step *step, void *context,
                   GError **error)
{
    g_autoptr(GError) failure = NULL;
    json_t *result = step(context, &failure);
    /* A key that stays open keeps a second try from repeating what may have been done. */
    if (key && (result || ops_failure(failure) != FAILURE_UNAVAILABLE)) {
        char *answer = json_dumps(result, JSON_COMPACT);
        ledger_end_request(ops->ledger, key, answer, NULL);
        free(answer);
    }
    action_admit_doubt(&failure);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return result;
}

json_t *action_once(const struct ops *ops, const char *key, action_step *step, void *context,
                    GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    struct first_request first = {0};
    do {
        if (key && !ledger_begin_request(ops->ledger, key, &first, text, error))
            return NULL;
        if (!first.at)
            return act(ops, key, step, context, error);
        if (first.answer)
            return json_loads(first.answer, 0, NULL);
    } while (ABS(ops_now(ops) - first.at) < PATIENCE &&
             deadline_sleep(deadline_after(POLL_EVERY, ops->stop)));
    ops_fail(error, FAILURE_REFUSED,
             "this was asked for before and may have taken effect, so it is not done again");
    return NULL;
}

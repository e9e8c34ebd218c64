/* What operators change. The ledger keeps each change with `ops->who`. Arguments are as typed.
 *
 * Each returns the command's JSON, for the caller to release: `changed`, a `message` for people,
 * and what it acted on. */
#pragma once

#include "alertd/ops/history.h"

/* Both fail with FAILURE_BUSY while a daemon works on the delivery, and with FAILURE_REFUSED if
 * its status does not allow this. */

json_t *action_retry(const struct ops *ops, const char *delivery, GError **error);
json_t *action_cancel(const struct ops *ops, const char *delivery, GError **error);

/* `command` is "retry" or "cancel", for each delivery of the query that it would change. Without
 * `at_most` this only counts them. Fails with FAILURE_REFUSED if there are more. */
json_t *action_bulk(const struct ops *ops, const char *command, const struct history_query *query,
                    const char *at_most, GError **error);
bool action_count(const struct ops *ops, const char *command, const struct history_filter *filter,
                  int64_t *count, GError **error);

/* Ends an account's cooldowns, and has it alerted now if it is due. NULL stands for every rule or
 * channel. */
json_t *action_reset(const struct ops *ops, const char *account, const char *rule,
                     const char *channel, GError **error);

/* As the operator typed it. All but the first two may be NULL. */
struct mute_order {
    const char *target; /* an account's id or an address */
    const char *channel, *topic;
    const char *length; /* to mute: a duration */
    const char *whose;  /* to unmute: "operator" or "customer", to lift only theirs */
};

json_t *action_mute(const struct ops *ops, struct mute_order order, GError **error);
json_t *action_unmute(const struct ops *ops, struct mute_order order, GError **error);

/* All but the rule may be NULL. The others tie it to what the operator saw. */
struct release_order {
    const char *rule, *at_most, *held_since;
};

/* Lets the next scan pass the rule's brake. Fails with FAILURE_REFUSED if the hold has outgrown
 * `at_most`, or is another one. With `at_most` it reads every due account. */
json_t *action_release(const struct ops *ops, struct release_order order, GError **error);

/* Takes a channel that is down to be up, until a message fails on it again. */
json_t *action_clear(const struct ops *ops, const char *channel, GError **error);

/* Erases an account's addresses, texts and past. Its opt-outs and running cooldowns stay. Reads
 * every stored event, and fails with FAILURE_BUSY while a daemon is sending to it. */
json_t *action_forget(const struct ops *ops, const char *account, GError **error);

/* A store that fails during an action may have taken it first. Makes such an error say so. */
void action_admit_doubt(GError **error);

typedef json_t *action_step(void *context, GError **error);

/* Takes the step, unless it was taken with this key in the last day: then it gives the same result,
 * or fails with FAILURE_REFUSED if that is not known. `key` may be NULL. */
json_t *action_once(const struct ops *ops, const char *key, action_step *step, void *context,
                    GError **error);

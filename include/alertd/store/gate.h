/* The cooldown keys in Redis: PREFIX:cooldown:RULE:CHANNEL:ACCOUNT.
 *
 * The ledger is the truth and the gate only spares it work, so no call here is needed to succeed.
 * While Redis fails, the gate tells the log, answers as if it were empty and costs little time.
 * The outage of the peer "redis" without a name is the gate's to end. A call makes a few round
 * trips at most, however many keys it has. One thread at a time; borrows `prefix` and `stop`.
 * Another ledger's keys read as pending, and under another's prefix nothing is written.
 */
#pragma once

#include "alertd/store/prefix.h"

enum key_state {
    KEY_ABSENT,
    KEY_FOREIGN, /* not written by alertd: it suppresses, and is left alone */
    KEY_PENDING, /* taken for a delivery that may never have been recorded or sent */
    KEY_SENT,
};

struct cooldown_key {
    const char *rule, *channel, *account; /* borrowed */
    const char *delivery;                 /* borrowed; only written, never read back */
    enum key_state state;
    millis cooldown; /* FOREVER for `never` */
    /* For KEY_SENT: */
    wall_time sent_at;
    char level[CONFIG_NAME_MAX + 1]; /* empty for the threshold itself */
};

struct gate;

struct gate *gate_new(struct prefix *prefix, const struct latch *stop);
void gate_free(struct gate *gate);
DEFINE_OWNED(gate)

/* Fills in `state`, and for KEY_SENT the rest. False if Redis did not answer. */
bool gate_read(struct gate *gate, struct cooldown_key *const *keys, size_t count);

/* Marks each key as pending for its delivery: with SET NX EX where `state` is KEY_ABSENT, and
 * over alertd's own outdated value otherwise. Afterwards `state` is KEY_FOREIGN where another
 * program got there first, and else KEY_PENDING, also if Redis failed or another daemon did. */
void gate_take(struct gate *gate, struct cooldown_key *const *keys, size_t count);

/* Writes each key as sent, to live for what is left of its cooldown at `now`. Leaves foreign
 * keys alone. */
void gate_confirm(struct gate *gate, struct cooldown_key *const *keys, size_t count, wall_time now);

/* Deletes each key that is still pending for its delivery. */
void gate_release(struct gate *gate, struct cooldown_key *const *keys, size_t count);

/* Deletes the keys, whoever wrote them. Unlike the rest, it reports failure to the caller. */
bool gate_forget(struct gate *gate, struct cooldown_key *const *keys, size_t count, GError **error);

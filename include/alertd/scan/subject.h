/* A subject is one channel of one rule; an observer is one account. Whoever checks accounts
 * attaches a page of observers, notifies them and detaches them. A subject belongs to the thread
 * that made it. */
#pragma once

#include "alertd/message/recipient.h"
#include "alertd/store/gate.h"
#include "alertd/store/ledger_alerts.h"

struct observer {
    const struct account *account; /* borrowed until it is detached */
    struct recipient recipient;
    const struct channel *escalated_from; /* one that cannot reach the account, or NULL */
    bool has_failure; /* an alert to this address has just ended without arriving */

    /* From subject_assess(): */
    bool is_assessed;
    struct judgement judgement;
    struct cooldown_key key;
    struct standing standing;
};

/* Why it has its verdict, as a phrase. Borrowed. */
const char *observer_reason(const struct observer *observer);
/* A due observer on standby is not assessed until it is woken. Waking says whether it was. */
void observer_stand_by(struct observer *observer);
bool observer_wake(struct observer *observer);
/* If it was owed an alert, makes it a bad row instead. Copies `flaw`. */
void observer_reject(struct observer *observer, const char *flaw);

struct subject {
    const struct rule *rule;
    const struct channel *channel;
    /* For assessing only, either may be NULL, which stands for an empty one. */
    struct ledger *ledger;
    struct gate *gate;
    GArray *observers; /* of struct observer, in the order attached */
    GStringChunk *text;
    wall_time began;             /* its accounts are read after this */
    bool escalates;              /* so a mute matters even where there is no address */
    GHashTable *doubtful;        /* accounts whose key is not trusted; NULL to trust none */
    const struct census *census; /* of a scan. Borrowed; may be NULL */
};

/* Borrows its arguments. */
struct subject *subject_new(const struct rule *rule, const struct channel *channel,
                            struct ledger *ledger, struct gate *gate);
void subject_free(struct subject *subject);
DEFINE_OWNED(subject)

/* For a scan: lets keys suppress without a word to the ledger, except those that it doubts. An
 * account that is both muted and in a cooldown may then count as the latter. */
bool subject_trust_keys(struct subject *subject, GError **error);
/* The same for another thread's subject, from what `other` has learnt. */
void subject_trust_as(struct subject *subject, const struct subject *other);

void subject_attach(struct subject *subject, const struct account *account);
void subject_detach_all(struct subject *subject);
/* Borrowed. */
struct observer *subject_observer(const struct subject *subject, size_t index);

/* Gives its judgement to each observer that has none yet. Writes nothing. */
bool subject_assess(struct subject *subject, GError **error);

/* After subject_assess(): takes the keys and records a delivery for each observer that is owed
 * one, and restores missing keys. Those left with VERDICT_SEND are now in the queue, under the id
 * in their key. */
bool subject_notify(struct subject *subject, GError **error);

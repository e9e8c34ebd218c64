/* What the unsubscribe page does with a link's token. Safe on any thread. */
#pragma once

#include "alertd/core/link.h"
#include "alertd/store/ledger.h"

enum unsubscribe_action {
    UNSUBSCRIBE_LOOK,
    UNSUBSCRIBE_MUTE,
    UNSUBSCRIBE_UNDO,
};

/* What a link is about, and how that stands after the action. Owns its text. */
struct subscription_state {
    char *locale;            /* the reader's, or NULL */
    char *sender;            /* as the message was signed, or NULL */
    char *address;           /* masked, or NULL */
    char *topic;             /* its name; NULL for the whole channel */
    GPtrArray *other_topics; /* the names of those that are not muted for this reader */
    bool is_unsubscribed;    /* by a link */
    bool is_blocked;         /* by an operator, or by an opt-out at the provider */
};

void subscription_state_clear(struct subscription_state *state);

/* Whether the token is a link that was made with this key. Reaches no service. */
bool unsubscribe_knows(const struct link_key *key, const char *token);

/* Fails with ERROR_INVALID if there is no such link. Clear `state`, which starts as zeros,
 * either way. */
bool unsubscribe_act(const struct config *config, struct ledger *ledger, const struct link_key *key,
                     const char *token, enum unsubscribe_action action,
                     struct subscription_state *state, GError **error);

/* What the unsubscribe page does with a link's token. Safe on any thread. */
#pragma once

#include "alertd/core/link.h"
#include "alertd/store/ledger.h"

enum unsubscribe_action {
    UNSUBSCRIBE_LOOK,
    UNSUBSCRIBE_MUTE,
    UNSUBSCRIBE_UNDO,
};

struct subscription_state {
    const struct channel *channel;
    char locale[64]; /* the reader's; empty if there was none */
    bool is_muted;   /* after the action */
};

/* Whether the token is a link to one of the config's channels. Reaches no service. */
bool unsubscribe_knows(const struct config *config, const struct link_key *key, const char *token);

/* Fails with ERROR_INVALID if there is no such link. */
bool unsubscribe_act(const struct config *config, struct ledger *ledger, const struct link_key *key,
                     const char *token, enum unsubscribe_action action,
                     struct subscription_state *state, GError **error);

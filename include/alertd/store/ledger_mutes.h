/* The ledger's calls for the mutes that a send meets. */
#pragma once

#include "alertd/store/ledger_queue.h"

/* Borrows its text. */
struct mute_lookup {
    const char *channel, *address;
    bool *is_muted; /* set if so */
};

bool ledger_find_muted(struct ledger *ledger, const struct mute_lookup *lookups, size_t count,
                       GError **error);
/* Mutes the address or, if that is NULL, the claim's account. If that is news, raises `event`
 * unless it is NULL. Safe to repeat. */
bool ledger_note_unsubscribed(struct ledger *ledger, const struct claim *claim, const char *address,
                              const char *event, GError **error);

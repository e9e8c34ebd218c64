/* What customers ask for themselves: STOP and START, complaints, the unsubscribe link. */
#pragma once

#include "alertd/core/link.h"
#include "alertd/store/ledger.h"

bool ledger_link_key(struct ledger *ledger, struct link_key *key, GError **error);

/* An opt-out or an opt-in. Borrows its text. */
struct opt_out_request {
    const char *channel;
    const char *address; /* NULL on a channel without addresses, where the account is muted */
    const char *account; /* NULL if it is not known */
    bool mutes;
    const char *reason;
    const char *tag;   /* the same for a repeat, or NULL */
    wall_time made_at; /* by the provider's clock, or 0 */
    const char *event; /* raised if this changes anything; may be NULL */

    bool has_changed; /* the answer */
};

/* In order. A repeat, and one made before the last, change nothing. An operator's mute stays. */
bool ledger_record_opt_out_requests(struct ledger *ledger, struct opt_out_request *requests,
                                    size_t count, GError **error);

/* Whether a mute, whoever set it, is in force for this address, or without one for the account. */
bool ledger_is_opted_out(struct ledger *ledger, struct link link, bool *is_muted, GError **error);

/* Gives each request without an account the one that was last written to at its address, if the
 * ledger knows. The names go into `text`. */
bool ledger_name_accounts(struct ledger *ledger, struct opt_out_request *requests, size_t count,
                          GStringChunk *text, GError **error);

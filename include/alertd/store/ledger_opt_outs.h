/* What customers ask for themselves: STOP and START, complaints, the unsubscribe link. */
#pragma once

#include "alertd/core/link.h"
#include "alertd/store/ledger.h"

bool ledger_link_key(struct ledger *ledger, struct link_key *key, GError **error);

enum opt_out_source {
    OPT_OUT_BY_LINK,
    OPT_OUT_AT_PROVIDER, /* the channel's own */
    OPT_OUT_AT_FALLBACK, /* the provider of one of its fallbacks */
};

/* For a channel that sends through `told`, whose provider has told of an opt-out. */
enum opt_out_source opt_out_source_on(const struct channel *channel, const struct channel *told);

/* An opt-out or an opt-in. Borrows its text. */
struct opt_out_request {
    const char *channel;
    const char *address; /* NULL on a channel without addresses, where the account is muted */
    const char *account; /* NULL if it is not known */
    enum opt_out_source source;
    const char *topic; /* a link's; NULL for all */
    bool mutes;
    bool lifts_topics; /* an opt-in at a provider also undoes the channel's links */
    const char *reason;
    const char *tag;   /* the same for a repeat, or NULL */
    wall_time made_at; /* by the provider's clock, or 0 */
    const char *event; /* raised if this changes anything; may be NULL */

    bool has_changed; /* the answer */
};

/* In order. A repeat, and one made before the last, change nothing. An operator's mute stays. */
bool ledger_record_opt_out_requests(struct ledger *ledger, struct opt_out_request *requests,
                                    size_t count, GError **error);

/* Gives each request without an account the one that was last written to at its address, if the
 * ledger knows. The names go into `text`. */
bool ledger_name_accounts(struct ledger *ledger, struct opt_out_request *requests, size_t count,
                          GStringChunk *text, GError **error);

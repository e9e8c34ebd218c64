/* Mutes: which of them a message meets, and an operator's own. */
#pragma once

#include "alertd/store/ledger.h"

/* What a message is about, and how it goes. */
struct mute_scope {
    const struct channel *channel;
    const char *topic; /* empty to meet only the mutes of all topics */
};

/* Borrows its text. */
struct mute_lookup {
    struct mute_scope scope; /* without a channel, nothing is looked up */
    const char *address;     /* one clean address, or NULL for the account */
    const char *account;

    bool is_unsubscribed; /* the answers: a link has muted it */
    bool is_blocked;      /* anything else has */
};

bool ledger_find_mutes(struct ledger *ledger, struct mute_lookup *lookups, size_t count,
                       GError **error);
bool mute_lookup_is_muted(const struct mute_lookup *lookup);

/* Borrows its text. */
struct new_mute {
    struct mute_scope scope;       /* with a NULL topic for all */
    const char *account, *address; /* one of them */
    wall_time until;               /* 0 for no end. Becomes that of a longer mute, which stays */
    const char *who;
    const char *event; /* raised if something changes; may be NULL */
    bool is_changed;   /* the answer */
};

bool ledger_add_mute(struct ledger *ledger, struct new_mute *mute, GError **error);

enum whose_mutes {
    WHOSE_EITHER, /* the operator's while any stands, else the customer's */
    WHOSE_OPERATOR,
    WHOSE_CUSTOMER,
};

/* Borrows its text. */
struct unmuting {
    struct mute_scope scope; /* with a NULL topic for all */
    const char *account;     /* or NULL; stands also for addresses that were muted as its own */
    const GPtrArray *addresses;
    enum whose_mutes whose;
    const char *who;
    const GPtrArray *events; /* for each address, and then for the account; any may be NULL */

    /* The answers. A mute is an operator's, and an opt-out the customer's. */
    bool is_changed, has_lifted_mute, mute_stays, opt_out_stays;
};

bool ledger_lift_mutes(struct ledger *ledger, struct unmuting *unmuting, GError **error);

/* What became of messages after the provider took them. Text that a call gives goes into its
 * `text`, and arrays are the caller's to free. */
#pragma once

#include "alertd/core/address.h"
#include "alertd/store/ledger.h"

struct reported_address {
    const char *address;   /* NULL on a channel without addresses */
    const char *reference; /* the provider's id for the message to it, or NULL */
    const char *state;     /* as reported so far, or NULL */
    bool was_refused;      /* at the send, while the rest of the list went on */
};

/* A delivery that a report may mean. */
struct reported {
    size_t place;        /* of the report */
    const char *version; /* of the row */
    const char *id, *origin, *channel, *status;
    const char *state; /* of the whole, as reported so far; or NULL */
    const char *carrier, *account, *level, *balance, *threshold; /* may be NULL */
    const char *customer;   /* whose the account is; may be NULL */
    bool is_leased;         /* a daemon is working on it */
    bool is_waiting;        /* for another attempt */
    bool is_in_doubt;       /* an attempt may have left without our knowing */
    wall_time attempted_at; /* 0 before the first attempt is settled */
    unsigned hops;          /* of the event that caused it */

    struct reported_address addresses[ADDRESS_LIST_MAX];
    size_t address_count; /* at least 1 */
    bool has_outcomes;    /* of a list: the ledger knows how each address fared */
};

/* Either may be NULL. */
struct report_key {
    const char *delivery, *reference;
};

/* Of struct reported: in the order of the keys, and for each the newest first. */
GArray *ledger_find_reported(struct ledger *ledger, const struct report_key *keys, size_t count,
                             GStringChunk *text, GError **error);

/* Borrows its text. */
struct arrival_note {
    const struct reported *delivery; /* with the new state of each address */
    const char *state;               /* of the whole */
    const char *detail;              /* NULL keeps the last */
    bool proves_sent;
    bool has_loss, is_dead_address; /* some address is newly lost; each such is dead */
    const char *event;              /* may be NULL */

    bool is_written; /* the answer: false if the delivery has changed since it was found */
};

bool ledger_note_arrivals(struct ledger *ledger, struct arrival_note *notes, size_t count,
                          GError **error);

/* A report that came before its send was settled. The ledger does not look into `body`. */
struct early_report {
    int64_t id;
    const char *channel, *body;
    bool is_last_try;
};

/* Both arrays hold bodies. Of `unmatched`, `*dropped` found no room. */
bool ledger_keep_early_reports(struct ledger *ledger, const char *channel, const GPtrArray *ours,
                               const GPtrArray *unmatched, unsigned *dropped, GError **error);

/* One pass over the reports that have become due since the pass before. */
struct early_pass {
    wall_time since, until;
    int64_t after; /* the last id that was given; starts at 0 */
};

/* Drops those whose ids are in `done`, an array of int64_t. Gives the next `wanted` of the pass. */
GArray *ledger_take_early_reports(struct ledger *ledger, const GArray *done,
                                  struct early_pass *pass, unsigned wanted, GStringChunk *text,
                                  GError **error);

/* Up to `wanted` ids that `confirm_after` should ask about now, and that no other daemon gets for
 * a while. Some may be NULL, for deliveries that have had their report meanwhile. */
GPtrArray *ledger_take_unconfirmed(struct ledger *ledger, const struct channel *carrier,
                                   unsigned wanted, GError **error);

/* Notes that the channel's mailbox has been read up to `*uid`, and sets that to how far any daemon
 * has read it. `validity` is IMAP's UIDVALIDITY. */
bool ledger_advance_mailbox(struct ledger *ledger, const struct channel *channel, uint32_t validity,
                            uint32_t *uid, GError **error);

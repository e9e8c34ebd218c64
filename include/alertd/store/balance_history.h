/* The past balances that a rule's `history` selects. Safe on any thread. Each call opens a
 * read-only connection of its own to the rule's database, and reports no outage. */
#pragma once

#include "alertd/store/source.h"

/* Its text is valid during the call that it is passed to. */
struct past_balance {
    const char *id; /* spelt as the rule's query spells it */
    wall_time at;
    wall_time resets_at; /* as it stood then; 0 if `history` does not say */
    const char *balance; /* or the use of a quota */
    double amount; /* the same as a finite number, which falls with spending: use is below zero */
    /* Why the row cannot be used, as a phrase; or NULL. The others are then only for showing: the
     * texts may be NULL, and the time 0. */
    const char *flaw;
};

/* Returns false, with an error, to give up the rest. */
typedef bool past_balance_handler(void *context, const struct past_balance *row, GError **error);

struct history_request {
    const struct rule *rule;
    const struct columns *columns; /* of the rule's query */
    millis timeout;                /* for all of it; may be FOREVER */
    past_balance_handler *on_row;  /* NULL only checks the query and its columns */
    void *context;
    const char *only_id; /* as the rule's query spells it; NULL for all accounts */
};

/* Streams the rows by id, in the order of source_all(), and then by time. Of an account's rows for
 * one time only the lowest amount is passed on. Fails with ERROR_INVALID if the query is wrong. */
bool balance_history_read(struct source *source, const struct history_request *request,
                          GError **error);

/* That order of two ids, as strcmp(). */
int balance_history_compare_ids(const struct columns *columns, const char *left, const char *right);

/* Whether a channel can reach an account, where, and when. Pure. */
#pragma once

#include "alertd/config/config.h"
#include "alertd/core/account.h"

/* Owns its text. */
struct recipient {
    enum verdict verdict; /* VERDICT_SEND, or why not */
    char *address;        /* a clean list; NULL if there is none, as for MEDIUM_DATA */
    char *detail;         /* what is wrong with the row or the address, or NULL */
    char *left_out; /* VERDICT_SEND: which entries of a list cannot be read, and why; or NULL */
};

/* `account` is NULL for a route without accounts. */
struct recipient recipient_of(const struct channel *channel, const struct account *account);
/* The same, even if the row is flawed or has the channel switched off. */
struct recipient recipient_in_row(const struct channel *channel, const struct account *account);
/* For a digest: the channel's fixed address, or else `group`, which may be NULL, as an address. */
struct recipient recipient_of_group(const struct channel *channel, const char *group);
void recipient_clear(struct recipient *recipient);
/* Why nothing is sent, as a phrase. Borrowed. */
const char *recipient_reason(const struct recipient *recipient);

/* The column with which a customer turns the channel off: the one that `enabled` names, else
 * NAME_enabled, else the same for the name in `was`. -1 if there is none. */
int recipient_switch_column(const struct channel *channel, const struct columns *columns);

/* When the channel's quiet hours end in the account's own time zone; `now` outside them. */
wall_time recipient_quiet_until(const struct channel *channel, const struct account *account,
                                wall_time now);

/* The row's timezone, if quiet hours need it and it cannot be read, so that the channel's zone
 * stands in. Otherwise NULL. Borrowed from the account. */
const char *recipient_unreadable_zone(const struct channel *channel, const struct account *account);

/* `typed` as this channel would clean it, for the caller to free. All of it must be readable. */
char *recipient_clean(const struct channel *channel, const char *typed, const char *country_code,
                      GError **error);

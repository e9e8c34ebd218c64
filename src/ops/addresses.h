/* Cleans and gathers the addresses that an operator typed, or that a row has. Pure. */
#pragma once

#include "alertd/config/config.h"
#include "alertd/core/account.h"

/* As the channel would clean it, for the caller to free. NULL if it is no address there. */
char *lookup_clean_address(const struct channel *channel, const char *typed);
/* The same for the list in the account's row, whatever its switch says. */
char *lookup_list_in(const struct channel *channel, const struct account *account);

/* The digits of a phone number, without its extension, for the caller to free.
 * NULL if `typed` is no such number, or too short to search by. */
char *lookup_digits(const char *typed);
/* Whether a column holds `typed` as it is stored, or a number with the same last digits. For what
 * no channel can read. */
bool lookup_resembles(const char *stored, const char *typed);

/* These add to an array that owns its text, and leave out what it has already. */

/* The members of a clean list, which may be NULL. */
void lookup_split(GPtrArray *addresses, const char *list);
/* What each channel makes of `typed`, in lower case: they may differ on a national number. */
void lookup_spellings(GPtrArray *addresses, const struct config *config, const char *typed);
/* Those in the row, whatever its switches say: for `channel`, or for all if that is NULL. */
void lookup_addresses_in(GPtrArray *addresses, const struct config *config,
                         const struct channel *channel, const struct account *account);

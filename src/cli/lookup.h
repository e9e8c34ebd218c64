/* Finds the accounts that an operator means. */
#pragma once

#include "command.h"

/* Both set `*id` to the id as the ledger spells it, for the caller to free, and return EX_OK if the
 * ledger or some rule's query knows it. Otherwise they complain and return the exit code. */

int lookup_account(const struct invocation *call, const char *typed, char **id);
int lookup_account_or_delivery(const struct invocation *call, const char *typed, char **id);

/* The rule's row for this id. `*account` is NULL if its query omits it. */
bool lookup_row(const struct invocation *call, const struct rule *rule, const char *id,
                struct account **account, GError **error);

/* The ids of the account with this id or else, up to `most`, of those with this address. The array
 * owns its text. A rule that cannot be read is left out, and `error` set if nothing is found. */
GPtrArray *lookup_id_or_address(const struct invocation *call, const char *typed, unsigned most,
                                GError **error);

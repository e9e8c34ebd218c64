/* Finds the accounts that an operator means. */
#pragma once

#include "addresses.h"
#include "alertd/ops/explain.h"

/* The rule's row for this id. `*account` is NULL if its query omits it. */
bool lookup_row(const struct ops *ops, const struct rule *rule, const char *id,
                struct account **account, GError **error);

/* The customer's rows in the rule, in an array that owns them. */
GPtrArray *lookup_rows(const struct ops *ops, const struct rule *rule, const char *customer,
                       GError **error);

/* As lookup_account(), but if `rule` has customer_column the id is one of its own. It may be NULL.
 */
char *lookup_in_rule(const struct ops *ops, const struct rule *rule, const char *typed,
                     GError **error);

/* The id of the account with this id, if there is one. The array owns its text. A rule that
 * cannot be read is left out, and the call fails only if nothing is found. */
GPtrArray *lookup_id(const struct ops *ops, const char *typed, GError **error);
/* The same for one of the accounts whose row has this address. Reads whole tables. */
GPtrArray *lookup_address(const struct ops *ops, const char *typed, GError **error);

/* As lookup_addresses_in(), from the customer's rows in each rule. A query that fails adds none. */
void lookup_addresses_of(GPtrArray *addresses, const struct ops *ops, const struct channel *channel,
                         const char *id);

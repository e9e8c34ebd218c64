/* Tells a scan which accounts differ from their open episodes in the ledger.
 *
 * An episode has a fingerprint, whose high bits come from the account's row and whose low bits also
 * from its verdicts. The two sides first compare sums of them by bucket, and only a bucket that
 * differs is fetched, at 9 bytes an episode. So a rescan that finds no change fetches none.
 *
 * The functions that take a const census are safe on any thread while the others run on one. */
#pragma once

#include "alertd/store/ledger_episodes.h"
#include "alertd/store/spool.h"

/* Of a row. Never negative. The ledger keeps them, so they must not change. */
int64_t fingerprint_of(const struct rule *rule, const struct account *account);
/* The same with other low bits, which now depend on `text` too. */
int64_t fingerprint_with(int64_t fingerprint, const char *text);

enum fullness fullness_of(const struct rule *rule, const struct account *account);

struct census;

/* Reads `due` to its end. Borrows the ledger and the rule. */
struct census *census_new(struct ledger *ledger, const struct rule *rule, struct spool *due,
                          GError **error);
void census_free(struct census *census);

/* Whether any bucket differs. */
bool census_differs(const struct census *census);
/* Whether the account had an open episode when the scan began, and has not run out since. */
bool census_knows(const struct census *census, const struct account *account);

/* Counts a due account, once in each round. Returns whether its episode needs to be written, as
 * far as this round can tell. */
bool census_count(struct census *census, int64_t fingerprint);
/* After a round: the next few accounts with an open episode that it did not meet; empty at the end.
 */
GPtrArray *census_absent(struct census *census, GError **error);

/* A change of verdict alone shows only once all have been counted. This begins a second round for
 * the buckets that have one, which needs only the accounts that census_wants(). */
bool census_recount(struct census *census, GError **error);
bool census_wants(const struct census *census, const struct account *account);

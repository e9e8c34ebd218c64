/* What a rule watches. A kind only turns a row into figures and a period, which one policy judges.
 *
 *            balance        threshold                 period
 *   balance  balance        threshold                 resets_at, for a forecast alone
 *   quota    used           quota                     resets_at
 *   expiry   seconds left   those of the first level  expires_at
 *
 * Pure. */
#pragma once

#include "alertd/base/clock.h"

enum rule_kind {
    RULE_BALANCE,
    RULE_QUOTA,
    RULE_EXPIRY,
};

/* For so long after it, an expiry is still news. */
#define EXPIRY_GRACE DAY

/* As the config and a rule's query spell them; NULL where the kind has no such column. */
struct kind_names {
    const char *kind, *balance, *threshold, *period;
};

const struct kind_names *names_of_kind(enum rule_kind kind);

/* The whole percent of a quota that is used, rounded down, so that 100 means used up. NULL unless
 * both are finite and the quota is above zero. The caller frees it. */
char *quota_percent(const char *used, const char *quota);
/* What is left of it, and never less than 0. The same holds. */
char *quota_left(const char *used, const char *quota);

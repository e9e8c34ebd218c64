/* What a cooldown key holds. Other versions of alertd read it too. Pure.
 *
 *     alertd pending DELIVERY
 *     alertd sent SENT_AT COOLDOWN [LEVEL] @TAG
 *
 * SENT_AT is in milliseconds since the epoch; COOLDOWN is in milliseconds, or `never`. TAG is the
 * ledger's, and is missing in what 0.2.0 wrote. */
#pragma once

#include "alertd/store/gate.h"

#define KEY_VALUE_MARK "alertd "

/* The caller frees these. */
char *key_value_pending(const struct cooldown_key *key);
char *key_value_sent(const struct cooldown_key *key, const char *tag);

/* Sets `state`, and for KEY_SENT the rest. A value with our mark that cannot be read is pending,
 * which leaves the decision to the ledger. Returns the tag within `value`, or NULL. */
const char *key_value_parse(const char *value, struct cooldown_key *key);

/* What is left at `now` of a cooldown that began at `start`. Even `never` has an end, so that the
 * keys of deleted accounts go away; the ledger restores the others. */
millis key_lifetime(millis cooldown, wall_time start, wall_time now);

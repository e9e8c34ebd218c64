/* What the ledger remembers of renames. */
#pragma once

#include "alertd/store/ledger.h"

/* Gives the config its final `ledger_name`s: call it before any other use of them. Writes nothing,
 * and reaches no service unless config_awaits_renames(). */
bool ledger_follow_renames(struct ledger *ledger, const struct config *config, GError **error);
/* The same for a config that is put to use, whose names a later one may then give in `was`. */
bool ledger_note_renames(struct ledger *ledger, const struct config *config, GError **error);

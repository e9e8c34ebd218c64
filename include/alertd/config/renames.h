/* The ledger knows a rule, route, digest or channel by its first name. `was` gives only the name
 * before, and the ledger remembers those before that. So a `ledger_name` may change once, when the
 * ledger is first asked; until then nothing may be read or written under it. Safe on any thread. */
#pragma once

#include "alertd/config/config.h"

/* A section's names, in lower case. */
struct naming {
    const char *kind, *name;
    const char *was;                         /* NULL if it has none */
    const char *const *_Atomic former_names; /* the latest first; ends in NULL */

    unsigned line;
    const char *prefix; /* of its name in the ledger */
    const char *_Atomic *ledger_name;
};

/* Of struct naming, for each such section. Borrowed. */
const GPtrArray *config_namings(const struct config *config);
/* Whether some section has `was`, and the ledger has yet to say what came before. */
bool config_awaits_renames(const struct config *config);
/* `former_names` has an entry for each naming: its names with commas between them, or NULL.
 * Only the first success counts. Fails if two sections would share a history. */
bool config_follow_renames(const struct config *config, const char *const *former_names,
                           GError **error);

/* Rules, routes and channels by the names that operators type and that the ledger uses. */
#pragma once

#include "command.h"

/* Each returns NULL after a complaint that lists the names there are. */

const struct rule *names_rule(const struct config *config, const char *typed);
const struct channel *names_channel(const struct config *config, const char *typed);
/* The ledger's name for a rule, or else a route. */
const char *names_origin(const struct config *config, const char *typed);

/* The ledger's names for --rule and --channel, each NULL if it is not given. */
bool names_read_scope(const struct invocation *call, const char **origin, const char **channel);

/* Returns NULL without a word. */
const struct route *names_find_route(const struct config *config, const char *typed);

/* Today's name for what the ledger calls `ledger_name`; that itself if the config has none. */

const char *names_show_origin(const struct config *config, const char *ledger_name);
const char *names_show_channel(const struct config *config, const char *ledger_name);

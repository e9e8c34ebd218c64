/* The kinds of section, and their keys. Each type of channel adds keys of its own. */
#pragma once

#include "alertd/config/channel_keys.h"

/* The longest chain of fallbacks behind a channel. */
#define FALLBACKS_MAX 4

#define FILE_SUFFIX "_file"
#define ENV_SUFFIX "_env"

enum kind {
    KIND_DAEMON,
    KIND_POSTGRES,
    KIND_REDIS,
    KIND_EVENTS,
    KIND_WEB,
    KIND_RULE, /* from here on they have names */
    KIND_DIGEST,
    KIND_ROUTE,
    KIND_TEMPLATE,
    KIND_ACCESS,
    KIND_CHANNEL,
    KIND_COUNT,
};

struct section_kind {
    const char *name;
    const struct key *keys; /* ends at one without a name */
};

extern const struct section_kind section_kinds[KIND_COUNT];

/* The key of `keys` that a lower-case name means, or NULL. Cuts the suffix off a KEY_file or a
 * KEY_env. */
const struct key *key_resolve(char *lower, const struct key *keys);
/* The same, among the keys of all types of channel. */
const struct key *key_resolve_in_any_type(char *lower, const struct channel_type *const *types);
/* The name that `typed` may be a slip for, or NULL. The caller frees it. */
char *key_guess(const char *typed, const struct key *keys);

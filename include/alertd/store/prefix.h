/* Whose a Redis prefix is. It belongs to one ledger at a time, so that a staging copy that shares
 * the Redis takes no events or paces, and silences nobody. docs/redis.md has the rules.
 * Safe on any thread; borrows its arguments. */
#pragma once

#include "alertd/store/ledger_place.h"

enum tenure {
    TENURE_UNKNOWN, /* PostgreSQL or Redis has not answered yet */
    TENURE_OURS,
    TENURE_PENDING, /* it is not another's for certain, as just after a failover */
    TENURE_THEIRS,
};

struct prefix_standing {
    enum tenure tenure;
    struct place_tag tag;    /* of our ledger; empty while that is unknown */
    struct place_tag parent; /* of the ledger from which ours was restored, if any */
    bool is_first;           /* what bears no tag is ours, such as all that 0.2.0 wrote */
    bool is_twin;            /* the owner is another server with the same tag */
};

struct prefix;

/* Reaches no service. */
struct prefix *prefix_new(const struct config *config, struct ledger *ledger,
                          const struct latch *stop);
void prefix_free(struct prefix *prefix);
DEFINE_OWNED(prefix)

const struct redis_settings *prefix_settings(const struct prefix *prefix);

/* Takes the prefix or keeps it, and tells the log of a refusal. One thread calls it, every few
 * seconds. It fails only if the ledger does. */
bool prefix_claim(struct prefix *prefix, GError **error);
/* What the last claim found. If none is made, it looks what one would find, and writes nothing. */
struct prefix_standing prefix_standing(struct prefix *prefix);
/* Fails unless the prefix is ours, with ERROR_INVALID if it is another's. */
bool prefix_require(struct prefix *prefix, GError **error);

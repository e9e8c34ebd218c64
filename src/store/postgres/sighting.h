/* Joins rows to their paces, for a rule with warn_before. One thread at a time. */
#pragma once

#include "source_link.h"

/* One reading of the rule's query, and so one time at which its balances were seen. */
struct sighting {
    struct source *source;
    const struct rule *rule;
    bool learns;   /* it stores the paces that have changed */
    instant began; /* of the query */
};

/* Updates `pace` with the account's balance, if that can be used. Returns whether it changed. */
bool sighting_apply(const struct sighting *sighting, const struct account *account,
                    wall_time unmoved_at, struct pace *pace);
/* The same for a page and its stored paces. Gives one entry for each account, which borrows the id.
 * If Redis does not answer, the paces are zeroed and `*has_paces` is cleared. */
GArray *sighting_observe(const struct sighting *sighting, const GPtrArray *page, bool *has_paces);

/* Whether `pace` makes the account due, although its threshold does not. */
bool sighting_is_short(const struct sighting *sighting, const struct account *account,
                       const struct pace *pace);
/* Adds a copy of `account`, with the outlook of `pace`. */
bool sighting_add(const struct sighting *sighting, const struct account *account,
                  const struct pace *pace, struct spool *to, GError **error);

/* Takes over `rows`, which may be NULL after a failure, and returns them with their outlooks. */
struct spool *sighting_annotate(const struct sighting *sighting, struct spool *rows,
                                GError **error);

/* One rule's paces in Redis: the hash PREFIX:pace:RULE, with a field for each account. Only
 * the first ledger to use the prefix has that name; any other adds @TAG.
 *
 * Like the cooldown keys they can be done without: a call that fails has told the log, and costs
 * little time while Redis stays down. Safe on any thread; borrows its arguments. */
#pragma once

#include "alertd/core/pace.h"
#include "alertd/store/prefix.h"

struct pace_table;

struct pace_table *pace_table_new(struct prefix *prefix, const struct rule *rule,
                                  const struct latch *stop);
void pace_table_free(struct pace_table *table);

/* What is kept of the table as a whole. Zeroed while there is none. */
struct pace_header {
    wall_time scanned_at; /* when every account's balance was last seen */
    bool is_seeded;       /* `history` has been read into it */
    size_t missing;       /* the accounts that the last sweep did not find, and kept */
    wall_time swept_at;
    bool exists;
};

struct pace_entry {
    const char *account; /* borrowed */
    struct pace pace;    /* zeroed if there is none */
    wall_time seen_at;   /* when its balance was last seen; 0 if that is unknown */
    bool has_changed;
};

/* Fills in `header` and each entry. One that was missing counts as changed. */
bool pace_table_read(struct pace_table *table, struct pace_header *header,
                     struct pace_entry *entries, size_t count);
/* Writes the entries that have changed. */
bool pace_table_write(struct pace_table *table, const struct pace_entry *entries, size_t count);
/* Unless Redis has lost the table since `header` was read: the next scan must notice that. */
bool pace_table_write_header(struct pace_table *table, struct pace_header *header);

/* Whether the table has others than these accounts and the missing, or the latter are due for
 * another look. False if Redis does not say. */
bool pace_table_needs_sweep(struct pace_table *table, const struct pace_header *header,
                            size_t accounts, wall_time now);
/* Marks the accounts that are not present as missing, and deletes those that have been so for days:
 * a table that is loaded anew lacks them for a while. `header` is still the last scan's. */
void pace_table_sweep(struct pace_table *table, struct pace_header *header, wall_time now,
                      bool (*is_present)(const void *context, const char *account),
                      const void *context);

/* Unlike the rest, it reports failure to the caller. */
bool pace_table_forget(struct pace_table *table, const char *account, GError **error);

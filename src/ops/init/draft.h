/* The rules of a config that is being written. For one thread. */
#pragma once

#include "alertd/store/catalogue.h"

struct draft {
    const struct catalogue *catalogue; /* borrowed */
    GPtrArray *notes;                  /* borrowed: lines for the operator */
    GPtrArray *paragraphs;             /* of config text, each with at most one rule */
    GHashTable *reads;                 /* the set of attributes that the rules read */
    GStringChunk *text;
};

struct draft *draft_new(const struct catalogue *catalogue, GPtrArray *notes);
void draft_free(struct draft *draft);
DEFINE_OWNED(draft)

/* Text that lives as long as the draft. */
G_GNUC_PRINTF(2, 3) const char *draft_format(struct draft *draft, const char *format, ...);
/* Tells the operator, and appends the same to `paragraph` as a comment unless that is NULL. */
G_GNUC_PRINTF(3, 4)
void draft_note(struct draft *draft, GString *paragraph, const char *format, ...);
void draft_add(struct draft *draft, const char *paragraph);
void draft_read(struct draft *draft, const struct attribute *attribute);

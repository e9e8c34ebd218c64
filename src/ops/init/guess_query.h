/* Writes the rule for a table that was guessed. */
#pragma once

#include "draft.h"

struct prospect {
    const struct relation *relation;
    const struct attribute *id;
    const struct attribute *balance; /* or else: */
    const struct attribute *used, *quota;
    /* Where the address is in another table, `near` in this one equals `far` in that. */
    const struct attribute *near, *far;
    bool has_many_contacts; /* `far` refers to `near`, and not the other way */
};

/* Appends the section to `text`, after a comment on each guess. */
void guess_write(struct draft *draft, const struct prospect *prospect, GString *text);

/* `from` and `reply_to`: one address, with or without a name, from a template. Pure. */
#pragma once

#include "alertd/core/template.h"

struct mailbox {
    char *name;    /* as a reader sees it; NULL for none */
    char *address; /* clean; NULL if the template left it blank */
};

/* Only the template's own text gives the header its structure: whatever a value holds stays part
 * of the name or of the one address. */
bool mailbox_render(struct mailbox *mailbox, const struct template *template,
                    const struct variables *variables, GError **error);
void mailbox_clear(struct mailbox *mailbox);

typedef struct mailbox Mailbox;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mailbox, mailbox_clear)

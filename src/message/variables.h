/* The names that templates may use, and their values in one letter. */
#pragma once

#include "alertd/message/letter.h"

/* Where a name that is no column gets its value. */
enum variable_source {
    SOURCE_NONE,
    SOURCE_EVENT,
    SOURCE_MESSAGE,  /* only for a channel's own keys */
    SOURCE_APPROVAL, /* the id under which the text is registered */
    SOURCE_ALERT,
    SOURCE_LINK,
    SOURCE_OUTLOOK,
    SOURCE_QUOTA,
    SOURCE_DIGEST,
};

enum variable_source variable_source(const char *name);

/* Borrows its members, and is borrowed by the `struct variables` made from it. */
struct scope {
    const struct letter_facts *facts;
    const struct message *message; /* NULL while the message itself is worded */
    const char *unsubscribe_url;
    const char *rows; /* of a digest. While the message is worded, they are already escaped. */
    const char *row;  /* the path in the event of the digest's row that is being worded */
    unsigned rows_left_out; /* from the end of a digest, to make it fit */
    GStringChunk *text;     /* holds the values that had to be made */
};

struct variables variables_in(const struct scope *scope);
/* NULL also if there is no such variable. */
const char *variable_get(const struct scope *scope, const char *name);

/* Renders for the caller to free. An error names the template's place. */
char *variables_render(const struct scope *scope, const struct placed_template *placed,
                       enum escape escape, GError **error);

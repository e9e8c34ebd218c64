/* What the files of a letter share. A letter is for one thread. */
#pragma once

#include "alertd/message/letter.h"
#include "parts.h"

struct letter {
    struct letter_facts facts;
    struct topic topic;
    struct message message;
    struct scope scope; /* of the channel's own keys */

    /* What the members above point to. */
    char *locale, *brand, *payload, *unsubscribe_url;
    GPtrArray *words;
};

/* Writes the parts that the carrier's medium needs into the message, in place of earlier ones. */
bool letter_word(struct letter *letter, GError **error);

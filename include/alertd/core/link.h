/* Unsubscribe links. A link holds all that is needed to honour it, encrypted and authenticated,
 * so it shows nothing, cannot be forged, and needs no history. Pure. */
#pragma once

#include <stdbool.h>

/* Between `public_url` and the token. */
#define LINK_PATH "/unsubscribe/"

struct link_key {
    unsigned char bytes[32];
};

/* All but `channel` may be NULL. */
struct link {
    const char *channel; /* its ledger_name */
    const char *address; /* one clean address */
    const char *account, *locale;
    const char *topic; /* NULL in a link that covers its whole channel */
    const char *brand; /* who signed, if not the channel's own sender; a space if nobody did */
};

/* Always the same for the same link and key. The caller frees it. */
char *link_url(const struct link_key *key, const char *public_url, struct link link);

/* Returns the text that `link` then points into, for the caller to free; or NULL if `token` was
 * not made with this key. */
char *link_open(const struct link_key *key, const char *token, struct link *link);

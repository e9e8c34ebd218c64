/* What providers' replies have in common. Pure. */
#pragma once

/* `reply` with *** for each address and id, so that replies which differ only in those are equal.
 * Error codes stay. `clean` is the list that the message went to, or NULL. The caller frees it. */
char *gist_of(const char *reply, const char *clean);

/* Addresses as people type them. What cannot be read is refused, never guessed. Pure. */
#pragma once

#include "alertd/base/error.h"

#define ADDRESS_LIST_MAX 50
#define ADDRESS_SEPARATOR ","

/* Both return the distinct addresses in `typed`, in order and joined by ADDRESS_SEPARATOR, for
 * the caller to g_free(); or NULL with a reason that does not repeat the address.
 * `typed` may also be an array, as PostgreSQL or JSON writes it. One unreadable member refuses the
 * whole list. */

/* Bare ASCII mailboxes, safe in an SMTP envelope and in a header. */
char *address_clean_emails(const char *typed, GError **error);
/* E.164 with the plus. `country_code` ("44", "+44", or NULL) is for national numbers. */
char *address_clean_phones(const char *typed, const char *country_code, GError **error);

/* As those two, but leave out an unreadable member where it cannot be a piece of its neighbour.
 * `*left_out` then says which and why, for the caller to free. */
char *address_salvage_emails(const char *typed, char **left_out, GError **error);
char *address_salvage_phones(const char *typed, const char *country_code, char **left_out,
                             GError **error);

/* Whether `country_code` is one that address_clean_phones() can use. */
bool address_is_country_code(const char *country_code);

/* Where a webhook or a chat message goes: one http or https URL, in which a comma becomes %2C.
 * With `takes_names`, also a bare chat id, topic or device key. Otherwise as the two above. */
char *address_clean_destination(const char *typed, bool takes_names, GError **error);
/* Whether a clean address is a URL. */
bool address_is_url(const char *clean);

/* True for NULL, for an empty array, and for text of nothing but spaces, Unicode's included. */
bool address_is_blank(const char *typed);

/* A clean list as the log shows it: a***@example.com, +44***0123. The caller frees it. */
char *address_mask(const char *clean);
/* A clean list where addresses are shown in full. A URL or a device key lets anyone who has it
 * send there, so it is masked all the same: only its host is left. NULL for NULL. */
char *address_shown(const char *clean);
/* `text`, such as a provider's reply, with every address of `clean` masked. The caller frees it. */
char *address_mask_within(const char *text, const char *clean);

/* What must be blanked out of a reply, since servers quote the requests that they refuse.
 * Once filled, safe on any thread. */
#pragma once

#include "alertd/base/error.h"
#include "alertd/base/owned.h"

struct secrets;

struct secrets *secrets_new(void);
void secrets_free(struct secrets *secrets);
DEFINE_OWNED(secrets)

/* Adds `secret`, unless NULL, in each spelling that an echo may give it. */
void secrets_add(struct secrets *secrets, const char *secret);
/* Adds the password, and the pair as Basic authentication encodes it. */
void secrets_add_login(struct secrets *secrets, const char *user, const char *password);

/* A gateway of unknown make may want its key anywhere, so these add whatever could be one. */
void secrets_add_field(struct secrets *secrets, const char *name, const char *value);
/* `text` is JSON, XML, a form or a query. */
void secrets_add_fields(struct secrets *secrets, const char *text);
void secrets_add_url(struct secrets *secrets, const char *url);

/* Copies as much of `text` as fits, on one line and with *** for each secret. */
void secrets_blank(const struct secrets *secrets, const char *text, char *out, size_t size);

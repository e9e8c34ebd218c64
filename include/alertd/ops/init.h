/* A first config for a database, from a preset or by guessing. It writes nothing there. */
#pragma once

#include "alertd/ops/ops.h"

/* All but `url` may be NULL. */
struct init_request {
    const char *url;
    const char *preset; /* a name, or the path of a file */
    const char *redis, *smtp, *from;
};

/* Both return text for the caller to free, and append lines for the operator to `notes`, which owns
 * them, also when they fail. No note holds a password. They fail with FAILURE_REFUSED if no rule
 * can be written. */

char *init_config(const struct init_request *request, GPtrArray *notes, GError **error);
/* SQL for a role that may read only the columns that this config reads. */
char *init_grants(const struct init_request *request, GPtrArray *notes, GError **error);

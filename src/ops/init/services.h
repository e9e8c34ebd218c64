#pragma once

#include "alertd/ops/init.h"
#include "draft.h"

/* Fails with FAILURE_USAGE on an option that could not be written into a config. */
bool services_check(const struct init_request *request, GError **error);
/* The sections for PostgreSQL, Redis and the channel `email`. The caller frees the text. */
char *services_write(struct draft *draft, const struct init_request *request);

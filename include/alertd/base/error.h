/* Failures travel as GError: a function returns its reason, and whoever decides logs it once.
 * A message is a lower-case phrase that names the cause, and never holds a secret. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum error_code {
    ERROR_INVALID,     /* bad input or set-up: trying again will not help */
    ERROR_UNREACHABLE, /* a service is down, slow or refuses us */
    ERROR_STOPPED,     /* shutdown cut the wait short */
};

/* Sets `error`, which may be NULL. Returns false, to allow `return error_set(...)`. */
bool error_set(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

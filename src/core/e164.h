/* From digits to a number in E.164, by a country's numbering plan. Pure. A number is the caller's
 * to free, and NULL comes with the reason. */
#pragma once

#include "numbering.h"

#include <glib.h>

/* `digits` start with the country code. `has_optional_zero` tells of a (0) among them. */
char *e164_from_international(const char *digits, bool has_optional_zero, GError **error);
/* `digits` are as dialled within `country`, though people put the country code there too. */
char *e164_from_national(const struct numbering *country, const char *digits, GError **error);

bool e164_is_mobile_in(const struct numbering *home, const char *number);

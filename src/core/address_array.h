/* Columns that hold a list as an array. */
#pragma once

#include <glib.h>

/* The elements of a PostgreSQL or JSON array, for the caller to free; a null is empty. NULL if
 * `text` is no array. */
GStrv address_array_read(const char *text);

/* Exact arithmetic on decimal text, as PostgreSQL and JSON write it: -4.50, 12, 1e+20.
 * Pure. Arguments must pass amount_is_valid(); results are the caller's to g_free(). */
#pragma once

#include <stdbool.h>

/* False for NULL, NaN, infinities and anything of more than 1,000 digits when written out. */
bool amount_is_valid(const char *text);
/* Negative, zero or positive, as strcmp(). */
int amount_compare(const char *left, const char *right);
char *amount_add(const char *left, const char *right);
char *amount_subtract(const char *left, const char *right);
/* `percent` hundredths of `amount`. */
char *amount_share(const char *amount, const char *percent);
/* For people: no exponent, and no zeros after the second decimal. 4.5000 is 4.50; 4 stays 4. */
char *amount_tidy(const char *amount);
/* Half away from zero, to exactly `digits` decimals. */
char *amount_round(const char *amount, unsigned digits);

/* Amounts of money for people to read. What is not zero never shows as zero. Safe on any thread.
 * `amount` passes amount_is_valid(). `currency` is an ISO 4217 code, a symbol, any other unit, or
 * NULL. `locale` comes from locale_clean(); NULL is English. The caller frees the results. */
#pragma once

/* As the locale writes that currency: 1.234,50 €, with a space that does not break. */
char *money_format(const char *amount, const char *currency, const char *locale);

/* The same with an ISO 4217 code left as a code, for where its symbol cannot go: INR 1,234.50. */
char *money_format_code(const char *amount, const char *currency, const char *locale);

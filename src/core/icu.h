/* The calls into ICU, in UTF-8. ICU reads its data only when one of them is first made.
 * Safe on any thread. A locale comes from locale_clean(); NULL is English. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>

/* Empty where there is none. */
struct subtags {
    char language[12], script[6], region[4];
};

struct subtags icu_subtags(const char *locale);
/* With the script and region that the locale, which is not NULL, most likely means. */
struct subtags icu_likely_subtags(const char *locale);

/* Formats exact decimal text by a number skeleton. NULL on failure; the caller frees it. */
char *icu_format_number(const char *locale, const char *skeleton, const char *number);

/* What clocks in UTC show at that time. NULL on failure; the caller frees it. */
char *icu_format_date(const char *locale, wall_time time, bool has_time_of_day);

/* The decimals of an ISO 4217 code in capitals, or -1 if it is none. */
int icu_decimals_of_code(const char *code);
/* The same for a symbol: those of the locale's own currency if it is written so, else the most of
 * any that is. */
int icu_decimals_of_symbol(const char *symbol, const char *locale);

/* The IANA name for a Windows one, or NULL. The caller frees it. */
char *icu_zone_of_windows(const char *name);

/* Times for people to read. Safe on any thread. */
#pragma once

#include <glib.h>

/* Borrowed; any may be NULL. */
struct date_zones {
    const char *own;    /* the reader's, as typed */
    GTimeZone *usual;   /* for a reader without one; NULL is UTC */
    const char *stored; /* that of a time which names none; NULL writes it as it stands */
};

/* `text` is a date or a time in ISO 8601, as PostgreSQL and JSON write it, and `locale` comes from
 * locale_clean(). A date stays that date. A time in another zone than the reader's own ends in its
 * offset: Mar 1, 2026, 9:00 AM UTC+8. NULL if `text` is neither; the caller frees the result. */
char *date_format(const char *text, const char *locale, struct date_zones zones);

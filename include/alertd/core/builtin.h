/* The text that is sent until the operator writes their own. Safe on any thread.
 * A locale comes from locale_clean(), or is NULL. The caller frees the results. */
#pragma once

#include "alertd/base/clock.h"
#include "alertd/core/template.h"

enum part {
    PART_SUBJECT,
    PART_TEXT,
    PART_HTML,
    PART_SMS,
    PART_CHAT,
    PART_ROW, /* one line of a digest */
    PART_COUNT,
};

/* What an alert has to say. */
enum alert_news {
    NEWS_LOW,
    NEWS_EMPTY,
    NEWS_HIGH,
    NEWS_QUOTA,
    NEWS_QUOTA_SPENT,
    NEWS_EXPIRY,
    NEWS_EXPIRED,
};

/* Borrowed. Any text but the figures that the news is about may be NULL or empty. */
struct builtin_facts {
    enum alert_news news;
    const char *sender; /* who writes */
    const char *id, *name, *label;
    const char *balance, *threshold; /* of a quota, what is used and what may be */
    const char *time;                /* of the expiry, or of the quota's reset: for date_format() */
    struct date_zones zones;
    const char *currency;
    const char *top_up_url, *unsubscribe_url;
    millis time_left;      /* 0 leaves it out */
    unsigned max_segments; /* an SMS leaves out `unsubscribe_url` rather than pass this */
    enum escape escape;    /* for the values in PART_CHAT and PART_ROW */
};

/* The words of an alert, or an account's line in a digest. */
char *builtin_render(enum part part, const char *locale, const struct builtin_facts *facts);

/* "Accounts with a low balance: 12". */
char *builtin_digest_heading(const char *locale, enum alert_news news, const char *count);
/* "and 70 more". */
char *builtin_digest_rest(const char *locale, const char *count);

/* The words of the built-in text. A phrase holds at most one value, where it says {}. */
#pragma once

/* What is said of a balance that fell, or of one that rose. */
struct story {
    const char *headline;
    const char *subject;
    const char *threshold;
    const char *advice;
    const char *action; /* the link's label */
    const char *sms, *sms_advice, *sms_link;
};

struct phrases {
    const char *language; /* for HTML's lang */
    const char *greeting, *greeting_without_name;
    const char *balance;
    const char *colon, *full_stop;
    const char *footer;
    const char *sms_sender;
    struct story below, above;
};

/* English, unless `locale` is a language that there are phrases for. */
const struct phrases *builtin_phrases(const char *locale);

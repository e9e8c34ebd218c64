/* The words that alertd itself says to customers, from src/core/languages. Safe on any thread.
 * A locale comes from locale_clean(), or is NULL. Results last until exit. */
#pragma once

struct language;

/* English, unless there are phrases in the locale's language and script. */
const struct language *language_for(const char *locale);
/* NULL unless `key` is in en.ini. A phrase holds at most one value, where it says {}. */
const char *language_phrase(const struct language *language, const char *key);

/* The two in one call. */
const char *phrase(const char *locale, const char *key);

/* Every language's phrase, with commas between them, for the caller to free. */
char *phrase_in_all_languages(const char *key);

/* Regular expressions that are constants of the program. They ignore case, ^ and $ match at each
 * line, and each is compiled once. Texts are valid UTF-8. Safe on any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The result lasts as long as the process. */
const GRegex *pattern(const char *source);

bool pattern_matches(const char *source, const char *text);
/* Where the first match starts, or else the length of `text`. */
size_t pattern_offset(const char *source, const char *text);
/* The first match's first group, for the caller to free; NULL if there is no match. */
char *pattern_capture(const char *source, const char *text);

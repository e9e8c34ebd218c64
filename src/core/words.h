/* The pieces of typed text that templates, comparisons and addresses share.
 * All text is valid UTF-8, and results are the caller's to g_free(). */
#pragma once

#include "alertd/base/error.h"

/* Skips white space, Unicode's included, and invisible characters. */
const char *words_skip_spaces(const char *at);

/* Moves `*at` past `token` and the spaces after it, if it is there. */
bool words_take(const char **at, const char *token);

/* A name, a dotted path or a number; or the content of a quoted string. */
struct word {
    char *text;
    bool is_quoted;
};

/* Reads one word and the spaces after it. If there is none, the error says that `expected` is. */
bool words_read(const char **at, const char *expected, struct word *word, GError **error);

/* Turns the spaces that do not break into plain ones, as they would take an SMS out of GSM-7. */
char *words_breakable(const char *text);

/* Undoes what keyboards and word processors do to ASCII: drops invisible characters, and turns
 * full-width forms, other scripts' digits and typographic spaces, dashes and quotes into it. */
char *words_plain(const char *typed);

/* Text as people save and type it. */
#pragma once

#include "alertd/base/error.h"

#define TEXT_MAX_BYTES ((size_t)1024 * 1024)

/* The file as UTF-8 with LF and no byte order mark, for the caller to free. On failure `*line` is
 * the line at fault, or 0 if that is the file as a whole. */
char *text_read(const char *path, unsigned *line, GError **error);

/* All below take valid UTF-8. Spaces include Unicode's, which come with text from a web page. */
bool text_is_space(const char *at);
/* Both work in place. */
char *text_trim_end(char *text);
char *text_trim(char *text);

/* Whether `text` starts and ends with a pair of “ ” or ‘ ’. */
bool text_has_curly_quotes(const char *text);
/* Removes one pair of quotes, straight or curly, from around the whole. In place. */
char *text_unquote(char *text);
/* Cuts one line at a `mark` that starts it or follows a space, outside quotes. In place. */
char *text_cut_comment(char *line, const char *marks);

/* Whether `text` is 1 to `most` ASCII letters, digits and characters of `others`. */
bool text_is_word(const char *text, const char *others, size_t most);
/* Whether one is a likely slip of the fingers for the other, case aside. */
bool text_resembles(const char *typed, const char *meant);
/* Whether it can name a section. */
bool is_name(const char *text);
/* The index of `text` in `words`, ignoring case, or -1. */
int word_index(const char *const *words, const char *text);

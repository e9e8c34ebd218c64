/* What an action did, on its way through a cookie to the page that follows it. */
#pragma once

#include "page.h"

#include <jansson.h>

/* Adds the words for these `struct note`s to the action's result. */
void outcome_word(struct exchange *exchange, json_t *result, const GPtrArray *notes);
/* The value for DONE_COOKIE, which the caller frees. */
char *outcome_cookie(struct exchange *exchange, const json_t *result);
/* Shows what the cookie says, as one notice, and clears it. */
void outcome_show(struct page *page);

/* How long a text may be, in the units that services count. Pure; all text is valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* 0 is no limit. */
struct text_limit {
    size_t bytes, utf16_units;
    size_t json_bytes; /* with JSON's escapes, where the whole request is limited */
};

bool text_fits(const char *text, struct text_limit limit);
/* If it is too long, its start and "…", after a whole line where it can. The caller frees it. */
char *text_shorten(const char *text, struct text_limit limit);

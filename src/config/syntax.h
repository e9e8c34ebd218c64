/* The shape of the file: headers, keys and the lines of their values. Knows no key. */
#pragma once

#include "problems.h"

struct value_line {
    const char *text; /* less the common indentation */
    unsigned number;
};

struct entry {
    const char *key;
    unsigned line;
    GArray *lines; /* of struct value_line; neither the first nor the last is blank */
};

struct block {
    const char *header; /* between the brackets; NULL if that could not be read */
    unsigned line;
    GArray *entries; /* of struct entry */
};

/* An array of struct block, for the caller to unref. It points into `text`, which is cut up. */
GArray *syntax_parse(char *text, struct problems *problems);

/* How each country numbers its phones. Lengths leave out the country code and the trunk prefix. */
#pragma once

#include <stdbool.h>

struct lengths {
    unsigned char least, most;
};

struct numbering {
    char code[4];
    char trunk[3]; /* dialled before a number at home and left out abroad; may be empty */
    struct lengths mobile;
    struct lengths any; /* landlines too */
};

/* The country whose code `digits` starts with, or NULL. No code starts another. */
const struct numbering *numbering_find(const char *digits);

/* Whether a leading 0 is part of the number itself, as in Italy. */
bool numbering_keeps_zero(const struct numbering *country);

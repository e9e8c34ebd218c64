/* A parsed template is a flat program: each tag loads a value, filters it and writes it. */
#pragma once

#include "alertd/core/template.h"

enum action {
    ACTION_COPY, /* the template's own text */
    ACTION_LOAD,
    ACTION_DEFAULT,
    ACTION_ROUND,
    ACTION_MONEY,
    ACTION_DATE,
    ACTION_DIGITS,
    ACTION_WRITE,
};

struct step {
    enum action action;
    char *text; /* the text to copy, an operand, or a filter's name; NULL for ACTION_WRITE */
    bool is_variable;
};

struct template
{
    GArray *steps;     /* of struct step */
    GArray *variables; /* of struct template_variable, whose names belong to the steps */
};

/* Reads the argument of `round`, whether the template or a column gave it. */
bool template_read_digits(const char *text, unsigned *digits, GError **error);

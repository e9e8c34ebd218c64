/* One row of an answer, read by its columns' names. */
#pragma once

#include "query.h"

/* Borrows both. A row past the last reads as all NULL. */
struct row {
    const PGresult *rows;
    int index;
    GStringChunk *text;
};

/* Text or a bytea, copied into the row's `text`; NULL for SQL's NULL. */
const char *row_text(struct row row, const char *column);
/* The same, for the caller to free. */
char *row_copy(struct row row, const char *column);

/* As row_text(), but as address_shown() and amount_tidy() give them. */
const char *row_address(struct row row, const char *column);
const char *row_amount(struct row row, const char *column);
/* SQL's NULL gives 0 and false. */
int64_t row_number(struct row row, const char *column);
bool row_flag(struct row row, const char *column);

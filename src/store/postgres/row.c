#include "row.h"

#include "alertd/core/address.h"
#include "alertd/core/amount.h"

#define BYTEA_OID 17

static bool is_there(struct row row)
{
    return row.index < PQntuples(row.rows);
}

char *row_copy(struct row row, const char *column)
{
    int at = PQfnumber(row.rows, column);
    if (!is_there(row))
        return NULL;
    return PQftype(row.rows, at) == BYTEA_OID ? cell_bytes(row.rows, row.index, at)
                                              : g_strdup(cell_text(row.rows, row.index, at));
}

const char *row_text(struct row row, const char *column)
{
    g_autofree char *copy = row_copy(row, column);
    return copy ? g_string_chunk_insert(row.text, copy) : NULL;
}

const char *row_address(struct row row, const char *column)
{
    g_autofree char *shown = address_shown(row_text(row, column));
    return shown ? g_string_chunk_insert(row.text, shown) : NULL;
}

const char *row_amount(struct row row, const char *column)
{
    const char *amount = row_text(row, column);
    g_autofree char *tidy = amount_is_valid(amount) ? amount_tidy(amount) : NULL;
    return tidy ? g_string_chunk_insert(row.text, tidy) : amount;
}

int64_t row_number(struct row row, const char *column)
{
    return is_there(row) ? cell_number(row.rows, row.index, PQfnumber(row.rows, column)) : 0;
}

bool row_flag(struct row row, const char *column)
{
    return is_there(row) && cell_flag(row.rows, row.index, PQfnumber(row.rows, column));
}

/* Input: an account's id, as a command, an event or a NOTIFY gives it. */
#include "alertd/core/account.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *typed = g_strndup((const char *)data, size);
    OWNED(columns) columns = columns_new(1);
    columns->id = 0;
    for (enum column_kind kind = COLUMN_TEXT; kind <= COLUMN_UUID; kind++) {
        columns->at[0].kind = kind;
        g_autofree char *clean = columns_clean_id(columns, typed);
        /* An exponent can make a number longer than any id. */
        if (!clean || strlen(clean) > ACCOUNT_ID_MAX)
            continue;
        g_autofree char *again = columns_clean_id(columns, clean);
        g_assert_cmpstr(again, ==, clean);
    }
    return 0;
}

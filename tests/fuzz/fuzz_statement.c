/* Input: a rule's query. */
#include "../../src/store/postgres/statement.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *query = g_strndup((const char *)data, size);
    g_autofree char *trimmed = statement_trim(query);
    g_assert(g_str_has_prefix(query, trimmed));

    g_autofree char *again = statement_trim(trimmed);
    g_assert_cmpstr(again, ==, trimmed);

    /* What is cut off holds no token. */
    g_autofree char *of_rest = statement_trim(query + strlen(trimmed));
    g_assert_cmpstr(of_rest, ==, "");
    return 0;
}

/* Input: a country code on the first line, then what someone typed. */
#include "alertd/core/address.h"

#include "fuzz.h"

static void check_clean(const char *clean, const char *again)
{
    g_assert_cmpstr(clean, ==, again);
    for (const char *at = clean; *at; at++)
        g_assert(g_ascii_isprint(*at) && !strchr("<>", *at));
    g_assert(strchr(clean, '"') || address_is_url(clean) || !strpbrk(clean, " ()[]\\;:"));
    g_autofree char *masked = address_mask(clean);
    g_autofree char *within = address_mask_within(clean, clean);
    g_assert(strstr(masked, "***") && strstr(within, "***"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    HALVES input = halves_of(data, size);
    g_autoptr(GError) error = NULL;
    g_autofree char *emails = address_clean_emails(input.second, &error);
    g_assert(!emails != !error);
    if (emails) {
        g_autofree char *again = address_clean_emails(emails, NULL);
        check_clean(emails, again);
    }
    g_clear_error(&error);
    g_autofree char *left_out = NULL;
    g_autofree char *salvaged = address_salvage_emails(input.second, &left_out, NULL);
    g_autofree char *strict = address_clean_emails(salvaged, NULL);
    g_assert(g_strcmp0(strict, salvaged) == 0 && (left_out || g_strcmp0(emails, salvaged) == 0));

    g_autofree char *phones = address_clean_phones(input.second, input.first, &error);
    g_assert(!phones != !error);
    if (phones) {
        g_autofree char *again = address_clean_phones(phones, NULL, NULL);
        check_clean(phones, again);
    }
    g_autofree char *destination = address_clean_destination(input.second, true, NULL);
    if (destination) {
        g_autofree char *again = address_clean_destination(destination, true, NULL);
        check_clean(destination, again);
        g_assert(!strstr(destination, ADDRESS_SEPARATOR));
    }
    return 0;
}

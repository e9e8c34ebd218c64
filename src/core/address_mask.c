#include "alertd/core/address.h"

#include "numbering.h"

#include <string.h>

#define MASK "***"
#define MAX_DIGITS_SHOWN 4

/* All of a mailbox. Of a phone number, what follows the country code: providers repeat it with
 * or without that. */
static const char *private_part(const char *address)
{
    if (*address != '+' || strchr(address, '@'))
        return address;
    const struct numbering *country = numbering_find(address + 1);
    return address + 1 + (country ? strlen(country->code) : 0);
}

static void append_masked(GString *output, const char *part)
{
    const char *domain = strchr(part, '@');
    size_t length = strlen(part);
    if (domain && domain > part)
        g_string_append_c(output, *part);
    g_string_append(output, MASK);
    g_string_append(output, domain ? domain : part + length - MIN(MAX_DIGITS_SHOWN, length / 2));
}

char *address_mask(const char *clean)
{
    g_auto(GStrv) addresses = g_strsplit(clean ? clean : "", ADDRESS_SEPARATOR, -1);
    GString *masked = g_string_new(NULL);
    for (char **address = addresses; *address; address++) {
        const char *part = private_part(*address);
        if (address != addresses)
            g_string_append(masked, ADDRESS_SEPARATOR);
        g_string_append_len(masked, *address, part - *address);
        append_masked(masked, part);
    }
    return g_string_free(masked, FALSE);
}

/* The longest private part that `text` starts with; empty if there is none. */
static const char *match(const char *text, char **addresses)
{
    const char *longest = "";
    for (char **address = addresses; *address; address++) {
        size_t length = strlen(*address);
        if (length > strlen(longest) && g_ascii_strncasecmp(text, *address, length) == 0)
            longest = *address;
    }
    return longest;
}

char *address_mask_within(const char *text, const char *clean)
{
    if (!text || !clean)
        return g_strdup(text);
    g_auto(GStrv) parts = g_strsplit(clean, ADDRESS_SEPARATOR, -1);
    for (char **address = parts; *address; address++) {
        const char *part = private_part(*address);
        memmove(*address, part, strlen(part) + 1);
    }
    GString *masked = g_string_new(NULL);
    while (*text) {
        const char *part = match(text, parts);
        if (*part)
            append_masked(masked, part);
        else
            g_string_append_c(masked, *text);
        text += MAX(1, strlen(part));
    }
    return g_string_free(masked, FALSE);
}

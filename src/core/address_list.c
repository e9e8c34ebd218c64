#include "address_list.h"

#include "address_array.h"
#include "words.h"

#include <string.h>

#define MAX_TYPED 4096
#define MAX_FAULTS 300 /* bytes, after which no more are named */

char *address_refuse(GError **error, const char *reason)
{
    error_set(error, ERROR_INVALID, "%s", reason);
    return NULL;
}

char *address_after_scheme(char *text, const char *scheme)
{
    size_t length = strlen(scheme);
    return g_ascii_strncasecmp(text, scheme, length) == 0 ? g_strchug(text + length) : NULL;
}

static bool is_blank(const char *text)
{
    return g_utf8_validate(text, -1, NULL) && !*words_skip_spaces(text);
}

bool address_is_blank(const char *typed)
{
    if (!typed || is_blank(typed))
        return true;
    g_auto(GStrv) elements =
        strnlen(typed, MAX_TYPED) < MAX_TYPED ? address_array_read(typed) : NULL;
    for (char **element = elements; element && *element; element++)
        if (!is_blank(*element))
            return false;
    return elements != NULL;
}

static gboolean is_same(gconstpointer left, gconstpointer right)
{
    return g_ascii_strcasecmp(left, right) == 0;
}

/* Adds all the members of an entry, or none: in "ann@example.co,uk" the readable part is a
 * stranger's address. `*position` counts the members. */
static bool read_entry(const char *entry, struct address_reader reader, GPtrArray *addresses,
                       unsigned *position, GError **error)
{
    g_autofree char *plain = words_plain(entry);
    guint before = addresses->len;
    for (const char *at = plain; *(at += strspn(at, LIST_SEPARATORS " "));) {
        size_t length = reader.measure(at);
        g_autofree char *member = g_strndup(at, length);
        at += length;
        ++*position;
        g_autofree char *address = reader.clean(g_strstrip(member), reader.context, error);
        if (!address) {
            g_ptr_array_set_size(addresses, (gint)before);
            return false;
        }
        if (!g_ptr_array_find_with_equal_func(addresses, address, is_same, NULL))
            g_ptr_array_add(addresses, g_steal_pointer(&address));
    }
    return true;
}

bool address_check_typed(const char *typed, GError **error)
{
    if (!typed)
        return error_set(error, ERROR_INVALID, "there is no address");
    if (strnlen(typed, MAX_TYPED + 1) > MAX_TYPED)
        return error_set(error, ERROR_INVALID, "the address is longer than %d bytes", MAX_TYPED);
    return g_utf8_validate(typed, -1, NULL) ||
           error_set(error, ERROR_INVALID, "the address is not UTF-8");
}

/* For the caller to free. */
static GStrv entries_of(const char *typed, struct address_reader reader)
{
    GStrv elements = address_array_read(typed);
    if (elements)
        return elements;
    g_autofree char *plain = words_plain(typed);
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (const char *at = plain; *(at += strspn(at, LIST_SEPARATORS " "));) {
        g_autofree char *entry = g_strndup(at, reader.measure_entry(plain, at));
        g_strv_builder_add(entries, entry);
        at += strlen(entry);
    }
    return g_strv_builder_end(entries);
}

char *address_salvage_list(const char *typed, struct address_reader reader, char **left_out,
                           GError **error)
{
    if (!address_check_typed(typed, error))
        return NULL;
    g_auto(GStrv) entries = entries_of(typed, reader);
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) faults = g_string_new(NULL);
    unsigned position = 0;
    for (char **entry = entries; *entry; entry++) {
        g_autoptr(GError) fault = NULL;
        if (read_entry(*entry, reader, addresses, &position, &fault) || faults->len > MAX_FAULTS)
            continue;
        if (position > 1 || entry[1])
            g_prefix_error(&fault, "entry %u of the list: ", position);
        g_string_append_printf(faults, "%s%s", faults->len ? "; " : "", fault->message);
    }
    if (addresses->len == 0)
        return address_refuse(error, faults->len ? faults->str : "there is no address");
    if (addresses->len > ADDRESS_LIST_MAX)
        return address_refuse(error, "more than " G_STRINGIFY(ADDRESS_LIST_MAX) " addresses");
    *left_out = faults->len ? g_strdup(faults->str) : NULL;
    g_ptr_array_add(addresses, NULL);
    return g_strjoinv(ADDRESS_SEPARATOR, (char **)addresses->pdata);
}

char *address_clean_list(const char *typed, struct address_reader reader, GError **error)
{
    g_autofree char *left_out = NULL;
    g_autofree char *clean = address_salvage_list(typed, reader, &left_out, error);
    return left_out ? address_refuse(error, left_out) : g_steal_pointer(&clean);
}

#include "address_list.h"

#include "words.h"

#include <string.h>

#define MAX_URL 2048
#define MAX_NAME 128
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_"
/* All that a URL may hold as it is, less the comma, which separates addresses. */
#define URL_CHARACTERS G_URI_RESERVED_CHARS_GENERIC_DELIMITERS "!$&'()*+;=%"

bool address_is_url(const char *clean)
{
    return g_str_has_prefix(clean, "https://") || g_str_has_prefix(clean, "http://");
}

static bool is_name(const char *text)
{
    text += *text == '@'; /* a public Telegram channel */
    size_t length = strlen(text);
    return length > 0 && length <= MAX_NAME && strspn(text, NAME_CHARACTERS) == length;
}

/* Undoes what copying from a page or a chat adds: spaces, invisible characters, < and >. */
static char *trim(const char *typed)
{
    char *text = g_strdup(words_skip_spaces(typed));
    char *end = text + strlen(text);
    while (end > text && !*words_skip_spaces(g_utf8_prev_char(end)))
        *(end = g_utf8_prev_char(end)) = '\0';
    if (*text == '<' && end[-1] == '>')
        text[0] = end[-1] = ' ';
    return g_strstrip(text);
}

static char *clean_url(const char *text, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(text, URL_CHARACTERS, TRUE);
    if (strpbrk(text, " \t\r\n") || strstr(escaped, "%2Chttp") || strstr(escaped, ";http"))
        return address_refuse(error, "the URL holds a space, or there is more than one");
    g_autoptr(GUri) url = g_uri_parse(escaped, G_URI_FLAGS_ENCODED, NULL);
    const char *host = url ? g_uri_get_host(url) : NULL;
    /* GLib decodes %40 in a host, and would write it back as the end of a login. */
    if (!host || !*host || strpbrk(host, "@/?#"))
        return address_refuse(error, "the address is no URL such as https://example.com/hook");
    g_autofree char *whole = g_uri_to_string_partial(url, G_URI_HIDE_FRAGMENT);
    if (!address_is_url(whole))
        return address_refuse(error, "the URL starts with neither https:// nor http://");
    g_autofree char *clean = g_uri_escape_string(whole, URL_CHARACTERS, FALSE);
    if (strlen(clean) > MAX_URL)
        return address_refuse(error, "the URL is longer than " G_STRINGIFY(MAX_URL) " bytes");
    return g_steal_pointer(&clean);
}

char *address_clean_destination(const char *typed, bool takes_names, GError **error)
{
    if (!address_check_typed(typed, error))
        return NULL;
    g_autofree char *text = trim(typed);
    if (!takes_names || strstr(text, "://"))
        return clean_url(text, error);
    if (!is_name(text))
        return address_refuse(error, "the address is neither a URL nor a name of letters, digits, "
                                     "- and _");
    return g_steal_pointer(&text);
}

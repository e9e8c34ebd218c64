#include "address_list.h"

#include <string.h>

/* RFC 5321 and RFC 1035. */
#define MAX_MAILBOX 254
#define MAX_LOCAL_PART 64
#define MAX_LABEL 63

#define DIGITS "0123456789"
#define LABEL_CHARACTERS G_CSET_a_2_z DIGITS "-"
#define LOCAL_CHARACTERS G_CSET_A_2_Z LABEL_CHARACTERS ".!#$%&'*+/=?^_`{|}~"

/* The length of a quoted string or a comment, if one starts here and ends; otherwise 1. */
static size_t enclosed_length(const char *text)
{
    if (*text != '"' && *text != '(')
        return 1;
    int closing = *text == '"' ? '"' : ')';
    for (size_t i = 1; text[i]; i++) {
        if (text[i] == closing)
            return i + 1;
        i += text[i] == '\\' && text[i + 1];
    }
    return 1;
}

/* The offset of the first of `characters` outside quotes and comments, or of the end. */
static size_t find_outside(const char *text, const char *characters)
{
    size_t i = 0;
    while (text[i] && !strchr(characters, text[i]))
        i += enclosed_length(text + i);
    return i;
}

/* A comma before the @ separates nothing: it is in a name, as in Lee, Ann <ann@example.com>,
 * or it is a slip for a dot. */
static size_t measure_member(const char *text)
{
    size_t first = enclosed_length(text);
    size_t next = first + strspn(text + first, " ");
    if (memchr(text, '@', first) && strchr(LIST_SEPARATORS, text[next]))
        return next;
    size_t sign = find_outside(text, "@");
    return sign + find_outside(text + sign, LIST_SEPARATORS);
}

static char *unquote(char *text)
{
    size_t length = strlen(g_strstrip(text));
    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return g_strstrip(text + 1);
}

/* Drops a remark after the address, as in ann@example.com (work). */
static void drop_comment(char *text)
{
    char *comment = strrchr(text, '(');
    if (comment && !strchr(comment, '@') && comment[enclosed_length(comment)] == '\0')
        *comment = '\0';
}

static bool is_host_name(const char *domain)
{
    for (const char *label = domain;;) {
        size_t length = strspn(label, LABEL_CHARACTERS);
        if (length == 0 || length > MAX_LABEL || label[0] == '-' || label[length - 1] == '-')
            return false;
        if (label[length] != '.')
            return label[length] == '\0' && strspn(label, DIGITS) < length;
        label += length + 1;
    }
}

static char *clean_domain(const char *typed, GError **error)
{
    if (!*typed)
        return address_refuse(error, "nothing follows the @");
    g_autofree char *domain = g_hostname_to_ascii(typed);
    if (domain && g_str_has_suffix(domain, "."))
        domain[strlen(domain) - 1] = '\0';
    if (!domain || !is_host_name(domain))
        return address_refuse(error, "what follows the @ is not a domain name");
    if (!strchr(domain, '.') && strcmp(domain, "localhost") != 0)
        return address_refuse(error, "the domain lacks an ending such as .com");
    return g_steal_pointer(&domain);
}

/* NULL if there is none. */
static const char *fault_in_plain_part(const char *local)
{
    size_t length = strlen(local);
    if (length == 0)
        return "nothing comes before the @";
    if (!g_str_is_ascii(local))
        return "the part before the @ is not ASCII";
    if (strspn(local, LOCAL_CHARACTERS) < length)
        return "the part before the @ holds a comma, quote, bracket or control character";
    if (local[0] == '.' || local[length - 1] == '.' || strstr(local, ".."))
        return "the part before the @ has a misplaced dot";
    return length > MAX_LOCAL_PART ? "the part before the @ is too long" : NULL;
}

/* RFC 5321 allows any printable ASCII between the quotes. A comma would split our lists, and
 * servers take angle brackets for the end of the address. */
static const char *fault_in_quoted_part(const char *local)
{
    size_t length = strlen(local);
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isprint(local[i]) || strchr(",<>", local[i]))
            return "the quoted part before the @ holds a comma, an angle bracket or what is not "
                   "printable ASCII";
    if (length == strlen("\"\""))
        return "nothing comes before the @";
    return length > MAX_LOCAL_PART ? "the part before the @ is too long" : NULL;
}

/* "ann"@example.com and ann@example.com are one mailbox. */
static char *drop_needless_quotes(char *local)
{
    size_t length = strlen(local);
    local[length - 1] = '\0';
    if (!fault_in_plain_part(local + 1))
        return local + 1;
    local[length - 1] = '"';
    return local;
}

static char *clean_mailbox(char *text, GError **error)
{
    char *sign = strchr(text, '@');
    if (!sign)
        return address_refuse(error, "the address has no @");
    if (strchr(sign + 1, '@'))
        return address_refuse(error, "more than one @; separate addresses with commas");
    bool is_quoted = *text == '"' && sign > text + 1 && text + enclosed_length(text) == sign;
    if (strchr(is_quoted ? sign : text, ' '))
        return address_refuse(error, "the address holds a space");
    *sign = '\0';
    const char *fault = is_quoted ? fault_in_quoted_part(text) : fault_in_plain_part(text);
    if (fault)
        return address_refuse(error, fault);
    if (is_quoted)
        text = drop_needless_quotes(text);
    g_autofree char *domain = clean_domain(sign + 1, error);
    if (!domain)
        return NULL;
    if (strlen(text) + 1 + strlen(domain) > MAX_MAILBOX)
        return address_refuse(error, "the address is too long");
    return g_strconcat(text, "@", domain, NULL);
}

static char *clean_mailbox_or_link(char *text, GError **error)
{
    text = unquote(text);
    char *link = address_after_scheme(text, "mailto:");
    if (!link)
        return clean_mailbox(text, error);
    link[strcspn(link, "?")] = '\0';
    g_autofree char *decoded = g_uri_unescape_string(link, NULL);
    if (!decoded || !g_utf8_validate(decoded, -1, NULL))
        return address_refuse(error, "the mailto: link has a bad % escape");
    return clean_mailbox(decoded, error);
}

/* Outside quotes, a name may be the address again, but never another or a mail header. */
static bool is_display_name(char *name, const char *mailbox)
{
    if (!name[find_outside(name, "@:>\r\n")])
        return true;
    g_autofree char *named = clean_mailbox_or_link(name, NULL);
    return named && g_ascii_strcasecmp(named, mailbox) == 0;
}

static char *clean_member(char *member, const char *context G_GNUC_UNUSED, GError **error)
{
    drop_comment(member);
    char *opening = member + find_outside(g_strchomp(member), "<");
    if (!*opening)
        return clean_mailbox_or_link(member, error);
    char *closing = strchr(opening, '>');
    if (!closing)
        return address_refuse(error, "a < has no >");
    if (closing[1])
        return address_refuse(error, "text follows the >; separate addresses with commas");
    *opening = *closing = '\0';
    g_autofree char *mailbox = clean_mailbox_or_link(opening + 1, error);
    if (mailbox && !is_display_name(member, mailbox))
        return address_refuse(error, "the name before the < holds another address, a colon or a "
                                     "line break; separate addresses with commas");
    return g_steal_pointer(&mailbox);
}

/* As in ann@example.co, uk. */
static bool may_end_a_domain(const char *text)
{
    return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z) == 2 && strchr(LIST_SEPARATORS, text[2]);
}

/* Beside a piece without an @, a separator may be a slip for a dot, or part of "Lee, Ann <...>". */
static size_t measure_entry(const char *list, const char *at)
{
    bool has_several = strchr(list, '@') != strrchr(list, '@');
    for (size_t end = find_outside(at, LIST_SEPARATORS);;) {
        const char *next = at + end + strspn(at + end, LIST_SEPARATORS " ");
        size_t length = find_outside(next, LIST_SEPARATORS);
        bool is_spaced = next > at + end + 1 || at[end] == '\n';
        bool is_certain = memchr(at, '@', end)
                              ? memchr(next, '@', length) || (is_spaced && !may_end_a_domain(next))
                              : is_spaced && has_several && !memchr(next, '<', length);
        /* What goes on like a mail's header was not meant as a list. */
        bool is_header = at[end] != ',' && at[end] != ';' && memchr(next, ':', length) &&
                         g_ascii_strncasecmp(next, "mailto:", strlen("mailto:")) != 0;
        if ((is_certain && !is_header) || !*next)
            return end;
        end = (size_t)(next - at) + length;
    }
}

static const struct address_reader reader = {measure_member, clean_member, NULL, measure_entry};

char *address_clean_emails(const char *typed, GError **error)
{
    return address_clean_list(typed, reader, error);
}

char *address_salvage_emails(const char *typed, char **left_out, GError **error)
{
    return address_salvage_list(typed, reader, left_out, error);
}

#include "secrets.h"

#include <jansson.h>
#include <string.h>

/* To blank out anything shorter would garble every reply, and give it away by the gaps. */
#define SHORTEST_SECRET 4
/* Under an innocent name, shorter values are settings such as "json" or "UTF-8". */
#define SHORTEST_UNNAMED_SECRET 6
/* Shorter parts of a path are words such as "messages". */
#define SHORTEST_PATH_SECRET 16

struct secrets {
    GPtrArray *spellings;
};

struct secrets *secrets_new(void)
{
    struct secrets *secrets = g_new(struct secrets, 1);
    secrets->spellings = g_ptr_array_new_with_free_func(g_free);
    return secrets;
}

void secrets_free(struct secrets *secrets)
{
    g_ptr_array_unref(secrets->spellings);
    g_free(secrets);
}

static void take(struct secrets *secrets, char *spelling)
{
    if (spelling && strlen(spelling) >= SHORTEST_SECRET &&
        !g_ptr_array_find_with_equal_func(secrets->spellings, spelling, g_str_equal, NULL))
        g_ptr_array_add(secrets->spellings, spelling);
    else
        g_free(spelling);
}

static char *replaced(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) parts = g_strsplit(text, old, -1);
    return g_strjoinv(new, parts);
}

static void add_as_json(struct secrets *secrets, const char *secret, size_t flags)
{
    json_auto_t *string = json_string(secret);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY | flags);
    if (!quoted)
        return;
    g_autofree char *inner = g_strndup(quoted + 1, strlen(quoted) - 2);
    take(secrets, g_strdup(inner));
    take(secrets, replaced(inner, "/", "\\/"));
}

void secrets_add(struct secrets *secrets, const char *secret)
{
    if (!secret || strlen(secret) < SHORTEST_SECRET)
        return;
    g_autofree char *escaped = g_uri_escape_string(secret, NULL, false);
    take(secrets, g_strdup(secret));
    take(secrets, g_strdup(escaped));
    take(secrets, replaced(escaped, "%20", "+"));
    take(secrets, g_markup_escape_text(secret, -1));
    add_as_json(secrets, secret, 0);
    add_as_json(secrets, secret, JSON_ENSURE_ASCII);
}

void secrets_add_login(struct secrets *secrets, const char *user, const char *password)
{
    g_autofree char *pair = g_strconcat(user ? user : "", ":", password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    secrets_add(secrets, password);
    secrets_add(secrets, encoded);
}

/* As it was written, and as the server may have decoded it. */
static void add_encoded(struct secrets *secrets, const char *written)
{
    g_autofree char *spaced = replaced(written, "+", " ");
    g_autofree char *quoted = g_strconcat("\"", written, "\"", NULL);
    json_auto_t *string = json_loads(quoted, JSON_DECODE_ANY, NULL);
    secrets_add(secrets, written);
    secrets_add(secrets, json_string_value(string));
    const char *escaped[] = {written, spaced};
    for (size_t i = 0; i < G_N_ELEMENTS(escaped); i++) {
        g_autofree char *plain = g_uri_unescape_string(escaped[i], NULL);
        if (plain && g_utf8_validate(plain, -1, NULL))
            secrets_add(secrets, plain);
    }
}

void secrets_add_field(struct secrets *secrets, const char *name, const char *value)
{
    bool is_named =
        g_regex_match_simple("auth|key|pass|pin|pw|secret|sig|token", name, G_REGEX_CASELESS, 0);
    if (is_named || strlen(value) >= SHORTEST_UNNAMED_SECRET)
        add_encoded(secrets, value);
    /* The token of "Bearer TOKEN" may come back alone. */
    const char *last_word = strrchr(value, ' ');
    if (is_named && last_word)
        add_encoded(secrets, last_word + 1);
}

void secrets_add_fields(struct secrets *secrets, const char *text)
{
    g_autoptr(GRegex) field = g_regex_new("(?<![\\w.-])([\\w.-]++)(?|"
                                          "\"\\s*:\\s*\"((?:[^\"\\\\]++|\\\\.)*+)\"|" /* JSON */
                                          "\"\\s*:\\s*(\\d+)|"
                                          ">([^<]*)</|"    /* an XML element */
                                          "=\"([^\"]*)\"|" /* an XML attribute */
                                          "=([^&\\n]*))",  /* a form */
                                          0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(field, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        secrets_add_field(secrets, name, value);
    }
}

void secrets_add_url(struct secrets *secrets, const char *url)
{
    g_autoptr(GUri) parts = g_uri_parse(url,
                                        G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD |
                                            G_URI_FLAGS_ENCODED_PATH | G_URI_FLAGS_ENCODED_QUERY,
                                        NULL);
    if (!parts)
        return;
    if (g_uri_get_user(parts)) {
        /* Some gateways take the key as the user's name. */
        secrets_add_field(secrets, "user", g_uri_get_user(parts));
        secrets_add_login(secrets, g_uri_get_user(parts), g_uri_get_password(parts));
    }
    if (g_uri_get_query(parts)) {
        secrets_add_fields(secrets, g_uri_get_query(parts));
        if (!strchr(g_uri_get_query(parts), '='))
            secrets_add_field(secrets, "query", g_uri_get_query(parts));
    }
    g_auto(GStrv) segments = g_strsplit(g_uri_get_path(parts), "/", -1);
    for (char **segment = segments; *segment; segment++)
        if (strlen(*segment) >= SHORTEST_PATH_SECRET)
            add_encoded(secrets, *segment);
}

/* Case is ignored, as percent-encoding and \u escapes do. */
static size_t longest_secret_at(const struct secrets *secrets, const char *text)
{
    size_t longest = 0;
    for (unsigned i = 0; i < secrets->spellings->len; i++) {
        const char *secret = secrets->spellings->pdata[i];
        if ((*secret | ' ') != (*text | ' '))
            continue;
        size_t length = strlen(secret);
        if (length > longest && g_ascii_strncasecmp(text, secret, length) == 0)
            longest = length;
    }
    return longest;
}

void secrets_blank(const struct secrets *secrets, const char *text, char *out, size_t size)
{
    size_t length = 0;
    for (const char *hidden_until = text; *text && length + 1 < size; text++) {
        /* Secrets may overlap, so the search goes on inside one. */
        size_t secret = longest_secret_at(secrets, text);
        if (secret && text >= hidden_until)
            length += g_strlcpy(out + length, "***", size - length);
        hidden_until = MAX(hidden_until, text + secret);
        if (text < hidden_until)
            continue;
        if (!g_ascii_iscntrl(*text) && *text != ' ')
            out[length++] = *text;
        else if (length && out[length - 1] != ' ')
            out[length++] = ' ';
    }
    out[MIN(length, size - 1)] = '\0';
}

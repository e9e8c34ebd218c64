/* What services share in writing a request. */
#include "chat.h"

#include "../http/hash.h"

#include <string.h>

struct chat_post chat_post_to(const char *url)
{
    size_t path_end = strcspn(url, "?#");
    const char *query = url + path_end + (url[path_end] == '?');
    return (struct chat_post){
        .url = g_string_new_len(url, (gssize)path_end),
        .query = g_string_new_len(query, (gssize)strcspn(query, "#")),
        .text = "",
        .strings = g_string_chunk_new(128),
    };
}

void chat_post_clear(struct chat_post *post)
{
    g_string_free(post->url, true);
    g_string_free(post->query, true);
    g_string_chunk_free(post->strings);
}

static void drop_final_slash(GString *url)
{
    if (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
}

const char *chat_format(struct chat_post *post, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(post->strings, text);
}

void chat_end_path_with(struct chat_post *post, const char *step)
{
    drop_final_slash(post->url);
    if (!g_str_has_suffix(post->url->str, step))
        g_string_append(post->url, step);
}

const char *chat_take_last_step(struct chat_post *post)
{
    drop_final_slash(post->url);
    const char *host = strstr(post->url->str, "://") + strlen("://");
    const char *slash = strrchr(host, '/');
    if (!slash)
        return NULL;
    const char *step = g_string_chunk_insert(post->strings, slash + 1);
    g_string_truncate(post->url, (gsize)(slash - post->url->str));
    return step;
}

const char *chat_take_parameter(struct chat_post *post, const char *name)
{
    g_auto(GStrv) pairs = g_strsplit(post->query->str, "&", -1);
    const char *start = chat_format(post, "%s=", name), *value = NULL;
    g_string_truncate(post->query, 0);
    for (char **pair = pairs; *pair; pair++) {
        if (!g_str_has_prefix(*pair, start)) {
            g_string_append_printf(post->query, "%s%s", post->query->len ? "&" : "", *pair);
            continue;
        }
        g_autofree char *decoded = g_uri_unescape_string(*pair + strlen(start), NULL);
        if (decoded && g_utf8_validate(decoded, -1, NULL))
            value = g_string_chunk_insert(post->strings, decoded);
    }
    return value;
}

const char *chat_sign(struct chat_post *post, const char *key, const char *text)
{
    struct hash hash = hmac(key, strlen(key), text);
    g_autofree char *base64 = g_base64_encode(hash.bytes, sizeof hash.bytes);
    return g_string_chunk_insert(post->strings, base64);
}

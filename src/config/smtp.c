/* What an smtp channel's keys mean together: the server, its TLS and the login. */
#include "text.h"
#include "values.h"

#include <string.h>

static const unsigned usual_ports[] = {[TLS_STARTTLS] = 587, [TLS_IMPLICIT] = 465, [TLS_NONE] = 25};

static void locate_server(const struct section *section, const struct setting *setting)
{
    struct channel *channel = section->target;
    struct smtp_settings *smtp = &channel->smtp;
    struct server_url url;
    if (!setting_split_url(setting, &url) || !url.server.host || url.path || url.query ||
        word_index((const char *[]){"smtp", "smtps", NULL}, url.scheme) < 0) {
        refuse(setting, "is no mail server's address; write smtp://HOST:587 or smtps://HOST:465");
        return;
    }
    if (url.user || url.password)
        refuse(setting, "holds a login; give user and password their own keys");

    const struct setting *tls = setting_find(section, "tls");
    bool is_smtps = g_str_equal(url.scheme, "smtps");
    if (!tls && (is_smtps || url.server.port == usual_ports[TLS_IMPLICIT]))
        smtp->tls = TLS_IMPLICIT;
    else if (tls && tls->is_good && is_smtps && smtp->tls != TLS_IMPLICIT)
        refuse(tls, "contradicts smtps://, which is implicit; remove it, or write smtp://");
    smtp->server = url.server;
    if (!smtp->server.port)
        smtp->server.port = usual_ports[smtp->tls];
}

static void check_login(const struct section *section)
{
    const struct channel *channel = section->target;
    const struct setting *user = setting_find(section, "user");
    const struct setting *password = setting_find(section, "password");
    const struct setting *oauth = setting_find(section, "oauth_url");
    if (user && channel->smtp.tls == TLS_NONE)
        refuse(user, "would log in unencrypted, since tls = none; remove one of the two");
    if (password && oauth)
        refuse(password, "is not used beside oauth_url; keep one of them");
    if (!oauth)
        setting_needs(section, "user", "password");
    setting_needs(section, "password", "user");
    setting_needs(section, "oauth_url", "user");
    setting_needs(section, "oauth_url", "oauth_client_id");
    setting_needs(section, "oauth_url", "oauth_client_secret");
    setting_needs(section, "oauth_client_id", "oauth_url");
    setting_needs(section, "oauth_client_secret", "oauth_url");
    setting_needs(section, "oauth_scope", "oauth_url");
}

/* The name before <address>, unless it differs from message to message. */
static const char *display_name(struct arena *arena, const char *from)
{
    const char *bracket = strrchr(from, '<');
    g_autofree char *before = g_strndup(from, bracket ? (size_t)(bracket - from) : 0);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = text_unquote(text_trim(before)); *at; at++) {
        at += *at == '\\' && at[1] && strchr("\\\"", at[1]);
        g_string_append_c(name, *at);
    }
    return name->len && !strstr(name->str, "{{") ? arena_copy(arena, name->str) : NULL;
}

void smtp_complete(struct section *section)
{
    struct config *config = section->loader->config;
    const struct setting *url = setting_find(section, "url");
    const struct setting *from = setting_find(section, "from");
    if (url && url->is_good)
        locate_server(section, url);
    check_login(section);
    if (from && from->is_good && !config->sender_name)
        config->sender_name = display_name(config->arena, from->text);
}

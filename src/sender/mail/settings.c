/* The `smtp` type: its keys, and what they mean together. */
#include "settings.h"

#include "alertd/sender/driver.h"

#define SMTP(field) OWN(struct smtp_settings, field)

static const struct key keys[] = {
    KEY_TO,
    KEY_CA_FILE,
    KEY_HEADERS,
    {"url", read_text, CHANNEL(url), NEEDED(FROM_FILE, "smtp://HOST:587")},
    {"tls", read_keyword, SMTP(tls), WORDS("starttls", "implicit", "none")},
    {"from", read_mailbox, CHANNEL(sender), NEEDED(FREE_TEXT, "Billing <billing@example.com>")},
    {"reply_to", read_mailbox, SMTP(reply_to), .traits = FREE_TEXT},
    {"envelope_from", read_email, SMTP(envelope_from)},
    {"bcc", read_emails, CHANNEL(bcc), .traits = SEMICOLONS},
    {"helo", read_host_name, SMTP(helo)},
    {"messages_per_connection", read_number, SMTP(messages_per_connection), "100",
     WITHIN(1, 1000000)},

    {"user", read_text, CHANNEL(user), .traits = FROM_FILE},
    {"password", read_text, CHANNEL(password), .traits = SECRET},
    {"auth", read_choice, SMTP(auth), WORDS("plain", "login")},
    {"oauth_url", read_web_url, SMTP(oauth_url)},
    {"oauth_client_id", read_text, SMTP(oauth_client_id), .traits = FROM_FILE},
    {"oauth_client_secret", read_text, SMTP(oauth_client_secret), .traits = SECRET},
    {"oauth_scope", read_text, SMTP(oauth_scope)},

    KEY_FEEDBACK_SECRET,
    {"feedback_format", read_choice, CHANNEL(feedback.format),
     WORDS("ses", "sendgrid", "mailgun", "postmark")},
    {"bounce_url", read_imap_url, CHANNEL(feedback.bounce_url)},
    {"bounce_user", read_text, CHANNEL(feedback.bounce_user), .traits = FROM_FILE},
    {"bounce_password", read_text, CHANNEL(feedback.bounce_password), .traits = SECRET},
    {"bounce_every", read_duration, CHANNEL(feedback.bounce_every), "5m", WITHIN(SECOND, DAY)},
    {0},
};

/* Each key is of no use without the one beside it. */
static const char *const needs[][2] = {
    {"password", "user"},
    {"auth", "password"},
    {"oauth_url", "user"},
    {"oauth_url", "oauth_client_id"},
    {"oauth_url", "oauth_client_secret"},
    {"oauth_client_id", "oauth_url"},
    {"oauth_client_secret", "oauth_url"},
    {"oauth_scope", "oauth_url"},
    {"feedback_secret", "feedback_format"},
    {"feedback_format", "feedback_secret"},
    {"bounce_url", "bounce_user"},
    {"bounce_user", "bounce_url"},
    {"bounce_password", "bounce_url"},
    {"bounce_every", "bounce_url"},
};

/* alertd writes these headers itself, and this key changes each; NULL where none does. */
static const char *const own_headers[][2] = {
    {"From", "from"},
    {"Reply-To", "reply_to"},
    {"To", "to"},
    {"Cc", "bcc"},
    {"Bcc", "bcc"},
    {"Return-Path", "envelope_from"},
    {"Subject", "subject in a template"},
    {"Date", NULL},
    {"Message-ID", NULL},
    {"MIME-Version", NULL},
    {"Content-Type", NULL},
    {"Content-Transfer-Encoding", NULL},
};

static const unsigned usual_ports[] = {[TLS_STARTTLS] = 587, [TLS_IMPLICIT] = 465, [TLS_NONE] = 25};

static void locate_server(struct smtp_settings *smtp, const struct setting *setting)
{
    struct server_url url;
    if (!setting_split_url(setting, &url) || !url.server.host || url.path || url.query ||
        !g_strv_contains((const char *[]){"smtp", "smtps", NULL}, url.scheme)) {
        refuse(setting, "is no mail server's address; write smtp://HOST:587 or smtps://HOST:465");
        return;
    }
    if (url.user || url.password)
        refuse(setting, "holds a login; give user and password their own keys");

    const struct setting *tls = setting_find(setting->section, "tls");
    bool is_smtps = g_str_equal(url.scheme, "smtps");
    if (!tls && (is_smtps || url.server.port == usual_ports[TLS_IMPLICIT]))
        smtp->tls = TLS_IMPLICIT;
    else if (tls && tls->is_good && is_smtps && smtp->tls != TLS_IMPLICIT)
        refuse(tls, "contradicts smtps://, which is implicit; remove it, or write smtp://");
    smtp->server = url.server;
    if (!smtp->server.port)
        smtp->server.port = usual_ports[smtp->tls];
}

static void complete_login(struct smtp_settings *smtp, const struct section *section)
{
    const struct setting *user = setting_find(section, "user");
    const struct setting *password = setting_find(section, "password");
    const struct setting *oauth = setting_find(section, "oauth_url");
    if (user && smtp->tls == TLS_NONE)
        refuse(user, "would log in unencrypted, since tls = none; remove one of the two");
    if (password && oauth)
        refuse(password, "is not used beside oauth_url; keep one of them");
    if (!oauth) {
        setting_needs(section, "user", "password");
        setting_needs(section, "bounce_url", "bounce_password");
    }
    smtp->mechanisms = MECHANISM_EITHER;
    if (smtp->auth)
        smtp->mechanisms = g_str_equal(smtp->auth, "plain") ? MECHANISM_PLAIN : MECHANISM_LOGIN;
}

static void check_headers(const struct section *section)
{
    for (size_t i = 0; i < G_N_ELEMENTS(own_headers); i++) {
        g_autofree char *key = g_strconcat("header.", own_headers[i][0], NULL);
        const struct setting *header = setting_find(section, key);
        if (header && own_headers[i][1])
            refuse(header, "cannot be set as a header; write %s", own_headers[i][1]);
        else if (header)
            refuse(header, "is written by alertd itself; remove it");
    }
}

static void complete(struct channel *channel, const struct section *section)
{
    const struct setting *url = setting_find(section, "url");
    const struct setting *from = setting_find(section, "from");
    if (url && url->is_good)
        locate_server(channel->settings, url);
    if (from && from->is_good)
        channel->sender_name = setting_display_name(from);
    complete_login(channel->settings, section);
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        setting_needs(section, needs[i][0], needs[i][1]);
    check_headers(section);
    channel->feedback.reports = mail_report_format(channel->feedback.format);
}

const struct channel_type smtp_type = {
    .name = "smtp",
    .reports_by_account = true,
    .medium = MEDIUM_EMAIL,
    .keys = keys,
    .settings_size = sizeof(struct smtp_settings),
    .complete = complete,
    .driver = &smtp_driver,
};

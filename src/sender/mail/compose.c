#include "compose.h"

#include "../http/secrets.h"
#include "mime.h"
#include "settings.h"

#include "alertd/sender/driver.h"

#include <string.h>

void mail_clear(struct mail *mail)
{
    mailbox_clear(&mail->from);
    if (mail->text)
        g_string_free(mail->text, true);
    g_clear_error(&mail->bad_reply_to);
}

static bool render_mailbox(struct mailbox *mailbox, const char *key,
                           const struct template *template, const struct variables *variables,
                           GError **error)
{
    if (!template || mailbox_render(mailbox, template, variables, error))
        return true;
    g_prefix_error(error, "%s is no usable address: ", key);
    return false;
}

static bool check_mailbox(const char *key, const struct template *template, GError **error)
{
    g_auto(Mailbox) mailbox = {0};
    return !template || template_variable(template, 0) ||
           render_mailbox(&mailbox, key, template, &(struct variables){0}, error);
}

bool mail_check_mailboxes(const struct channel *channel, GError **error)
{
    return check_mailbox("from", channel->sender.template, error) &&
           check_mailbox("reply_to", smtp_of(channel)->reply_to.template, error);
}

static bool operator_sets(const struct channel *channel, const char *name)
{
    for (size_t i = 0; i < channel->header_count; i++)
        if (g_ascii_strcasecmp(channel->headers[i].name, name) == 0)
            return true;
    return false;
}

/* The operator's header of the same name takes the place of each of these. */
static void add_default_headers(GString *headers, const struct channel *channel,
                                const struct message *message)
{
    if (!operator_sets(channel, "Auto-Submitted"))
        g_string_append(headers, "Auto-Submitted: auto-generated\r\n");

    /* RFC 8058, which allows one click only over https. */
    if (message->unsubscribe_url && !operator_sets(channel, "List-Unsubscribe")) {
        g_autofree char *link = g_strconcat("<", message->unsubscribe_url, ">", NULL);
        mime_add_header(headers, "List-Unsubscribe", link);
        if (g_strcmp0(g_uri_peek_scheme(message->unsubscribe_url), "https") == 0 &&
            !operator_sets(channel, "List-Unsubscribe-Post"))
            mime_add_header(headers, "List-Unsubscribe-Post", "List-Unsubscribe=One-Click");
    }

    const struct report_format *reports = channel->feedback.reports;
    if (!reports || !reports->tag)
        return;
    g_autofree char *name = g_strndup(reports->tag, strcspn(reports->tag, ":"));
    if (!operator_sets(channel, name))
        g_string_append_printf(headers, "%s%s%s\r\n", reports->tag, message->id,
                               reports->tag_end ? reports->tag_end : "");
}

bool mail_compose(struct mail *mail, const struct channel *channel, const struct message *message,
                  bool hides_secrets, struct send_result *result)
{
    const struct variables *variables = &message->variables;
    g_autoptr(GError) error = NULL;
    if (!render_mailbox(&mail->from, "from", channel->sender.template, variables, &error) ||
        !mail->from.address) {
        result_set(result, OUTCOME_TEMPORARY, "from", "%s",
                   error ? error->message : "from is blank");
        return false;
    }
    /* An alert without its Reply-To is better than none. */
    g_auto(Mailbox) reply_to = {0};
    render_mailbox(&reply_to, "reply_to", smtp_of(channel)->reply_to.template, variables,
                   &mail->bad_reply_to);

    g_autoptr(GString) headers = g_string_new(NULL);
    add_default_headers(headers, channel, message);
    for (size_t i = 0; i < channel->header_count; i++) {
        const struct channel_header *header = &channel->headers[i];
        g_autofree char *value = header_render(header, variables, result);
        if (!value)
            return false;
        bool is_hidden = hides_secrets && (header->is_stored || is_secret_name(header->name));
        mime_add_header(headers, header->name, is_hidden ? "***" : value);
    }
    mail->text = mime_write(message, &mail->from, &reply_to, headers->str, clock_wall());
    return true;
}

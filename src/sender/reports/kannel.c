/* Kannel's delivery reports and incoming messages: GETs of URLs in which it fills the escapes. */
#include "parsing.h"

#include <string.h>

/* Kannel's numbers for them. 8 only says that the SMSC has the message. */
static const struct term statuses[] = {
    {"1", REPORT_DELIVERED},
    {"2", REPORT_FAILED},
    {"4", REPORT_DELAYED},
    {"16", REPORT_FAILED},
    {0},
};

char *kannel_callback_url(const struct config *config, const struct channel *channel,
                          const char *id, const char *to)
{
    g_autofree char *url = report_url(config, channel);
    if (!url)
        return NULL;
    return g_strconcat(url, "?delivery=", id, "&to=", to + (*to == '+'), "&status=%d&detail=%A",
                       NULL);
}

/* Values are raw bytes in the SMSC's own encoding, which form_read() would refuse. */
static GBytes *bytes_of(const char *query, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = query; at; at = strchr(at, '&')) {
        at += *at == '&';
        if (strncmp(at, name, length) == 0 && at[length] == '=') {
            g_autofree char *value = g_strndup(at + length + 1, strcspn(at + length + 1, "&"));
            return g_uri_unescape_bytes(g_strdelimit(value, "+", ' '), -1, NULL, NULL);
        }
    }
    return NULL;
}

static char *text_of(const char *query, const char *name)
{
    g_autoptr(GBytes) bytes = bytes_of(query, name);
    return bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

static void read_reply(const struct channel *channel, const char *query, GBytes *body,
                       struct reports *reports)
{
    g_autofree char *from = text_of(query, "from");
    g_autofree char *coding = text_of(query, "coding");
    g_autofree char *time = text_of(query, "time");
    g_autofree char *text =
        g_strcmp0(coding, "2") == 0 && g_bytes_get_size(body) > 0
            ? g_convert(g_bytes_get_data(body, NULL), (gssize)g_bytes_get_size(body), "UTF-8",
                        "UTF-16BE", NULL, NULL, NULL)
            : text_of(query, "text");
    guint64 seconds = 0;
    g_ascii_string_to_unsigned(time ? time : "", 10, 0, G_MAXUINT32, &seconds, NULL);
    reports_add_reply(reports, channel,
                      (struct reply){from, text, .made_at = (wall_time)seconds * SECOND,
                                     .may_be_national = true});
}

static bool read_push(const struct channel *channel, const struct push *push,
                      struct reports *reports, GError **error)
{
    const char *query = query_of(push);
    g_autoptr(GBytes) body = bytes_of(query, "text");
    if (body) {
        read_reply(channel, query, body, reports);
        return true;
    }
    g_autofree char *status = text_of(query, "status");
    g_autofree char *delivery = text_of(query, "delivery");
    g_autofree char *to = text_of(query, "to");
    g_autofree char *detail = text_of(query, "detail");
    reports_add(reports,
                (struct report){kind_of(statuses, status), delivery, .address = to,
                                .detail = detail, .is_dead_address = is_dead_number_code(detail)});
    return status || error_set(error, ERROR_INVALID, "the query has neither status nor text");
}

const struct report_format kannel_reports = {
    .read = read_push,
    .method = "GET",
    .reply_type = "text/plain",
    .reply = "",
    .where = "in Kannel as an sms-service's get-url, followed by "
             "?from=%p&text=%b&coding=%c&time=%T, to hear of STOP",
};

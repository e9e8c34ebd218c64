/* libcurl connects and secures, and the commands are spoken here. Its own login tries Kerberos
 * wherever that is offered, and its own way to fetch would mark every mail as seen. */
#include "alertd/sender/report_mail.h"

#include "../http/transfer.h"
#include "../mail/oauth.h"
#include "../mail/settings.h"
#include "imap_response.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#define TAG "alertd "

struct imap {
    const struct channel *channel;
    struct deadline deadline; /* of the present step */
    struct transfer *transfer;
    curl_socket_t socket;
    struct imap_input input;
    bool offers_plain, offers_tokens;
    const char *credential; /* for the server's next challenge, or NULL */
    uint32_t validity;
    uint32_t next_uid; /* 0 if the server did not say */
};

static void begin_step(struct imap *imap)
{
    imap->deadline = deadline_after(imap->channel->timeout, imap->deadline.stop);
}

static bool fail_with(const struct imap *imap, CURLcode code, GError **error)
{
    return deadline_check(imap->deadline, error) &&
           error_set(error, ERROR_UNREACHABLE, "%s", transfer_cause(imap->transfer, code));
}

static bool send_line(struct imap *imap, const char *tag, const char *command, GError **error)
{
    g_autofree char *line = g_strconcat(tag, command, "\r\n", NULL);
    begin_step(imap);
    for (size_t done = 0, sent = 0; line[done]; done += sent) {
        CURLcode code =
            curl_easy_send(imap->transfer->curl, line + done, strlen(line + done), &sent);
        if (code != CURLE_OK && code != CURLE_AGAIN)
            return fail_with(imap, code, error);
        if (code == CURLE_AGAIN && !deadline_wait(imap->deadline, imap->socket, POLLOUT, error))
            return false;
    }
    return true;
}

static bool receive(void *context, GString *received, GError **error)
{
    struct imap *imap = context;
    char bytes[16384];
    size_t count = 0;
    CURLcode code;
    while ((code = curl_easy_recv(imap->transfer->curl, bytes, sizeof bytes, &count)) ==
           CURLE_AGAIN)
        if (!deadline_wait(imap->deadline, imap->socket, POLLIN, error))
            return false;
    if (code != CURLE_OK)
        return fail_with(imap, code, error);
    if (count == 0)
        return error_set(error, ERROR_UNREACHABLE, "the server closed the connection");
    g_string_append_len(received, bytes, (gssize)count);
    return deadline_check(imap->deadline, error);
}

/* The number after `name`, or else `otherwise`. */
static uint32_t number_after(const char *line, const char *name, uint32_t otherwise)
{
    const char *found = strcasestr(line, name);
    return found ? (uint32_t)g_ascii_strtoull(found + strlen(name), NULL, 10) : otherwise;
}

/* Runs a command, and gives `on_mail` each mail in its answer that is past `after`. The
 * server's no is an ERROR_INVALID. */
static bool run(struct imap *imap, const char *command, uint32_t after, imap_callback *on_mail,
                void *context, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) mail = g_string_new(NULL);
    for (bool is_well = send_line(imap, TAG, command, error);
         is_well && imap_read_response(&imap->input, line, mail, error);) {
        if (g_str_has_prefix(line->str, TAG))
            return g_ascii_strncasecmp(line->str, TAG "OK", strlen(TAG "OK")) == 0 ||
                   error_set(error, ERROR_INVALID, "the server says %.200s",
                             g_strchomp(line->str + strlen(TAG)));
        if (line->str[0] == '+') {
            const char *credential = g_steal_pointer(&imap->credential);
            is_well = send_line(imap, "", credential ? credential : "", error);
        }
        imap->offers_plain |= strcasestr(line->str, " AUTH=PLAIN") != NULL;
        imap->offers_tokens |= strcasestr(line->str, " AUTH=XOAUTH2") != NULL;
        imap->validity = number_after(line->str, "[UIDVALIDITY ", imap->validity);
        imap->next_uid = number_after(line->str, "[UIDNEXT ", imap->next_uid);
        uint32_t uid = number_after(line->str, "UID ", 0);
        if (on_mail && mail->len > 0 && uid > after) {
            is_well = on_mail(context, uid, mail, error);
            begin_step(imap);
        }
    }
    return false;
}

static int check_deadline(void *argument, curl_off_t to_get G_GNUC_UNUSED,
                          curl_off_t got G_GNUC_UNUSED, curl_off_t to_put G_GNUC_UNUSED,
                          curl_off_t put G_GNUC_UNUSED)
{
    const struct imap *imap = argument;
    return !deadline_check(imap->deadline, NULL);
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_str_equal(host, "::1") || g_ascii_strcasecmp(host, "localhost") == 0;
}

static bool connect_to(struct imap *imap, GUri *url, GError **error)
{
    g_autofree char *server = g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(url), NULL,
                                         g_uri_get_host(url), g_uri_get_port(url), "/", NULL, NULL);
    CURL *curl = imap->transfer->curl;
    curl_easy_setopt(curl, CURLOPT_URL, server);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     (long)(is_loopback(g_uri_get_host(url)) ? CURLUSESSL_NONE : CURLUSESSL_ALL));
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_deadline);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, imap);
    begin_step(imap);
    /* Not transfer_run(), which closes a connection that was made for CONNECT_ONLY. */
    CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK)
        code = curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &imap->socket);
    return code == CURLE_OK || fail_with(imap, code, error);
}

/* For the caller to free. */
static char *quote(const char *text)
{
    GString *quoted = g_string_new("\"");
    for (; *text; text++)
        g_string_append_printf(quoted, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
    return g_string_free(g_string_append_c(quoted, '"'), false);
}

/* Frees `secret`. */
static bool authenticate(struct imap *imap, const char *command, GString *secret, GError **error)
{
    g_autofree char *credential = g_base64_encode((const guchar *)secret->str, secret->len);
    g_string_free(secret, true);
    imap->credential = credential;
    bool is_in = run(imap, command, 0, NULL, NULL, error);
    imap->credential = NULL;
    return is_in;
}

static bool give_token(struct imap *imap, GError **error)
{
    struct oauth *oauth = oauth_new(imap->channel);
    struct send_result result = {0};
    g_autofree char *token = oauth_token(oauth, imap->deadline, &result);
    oauth_free(oauth);
    if (!token)
        return error_set(error, ERROR_UNREACHABLE, "%s; see %s", result.reply, result.key);
    GString *secret = g_string_new(NULL);
    g_string_printf(secret, "user=%s\1auth=Bearer %s\1\1", imap->channel->feedback.bounce_user,
                    token);
    return authenticate(imap, "AUTHENTICATE XOAUTH2", secret, error);
}

static bool give_password(struct imap *imap, GError **error)
{
    const struct feedback_settings *settings = &imap->channel->feedback;
    if (imap->offers_plain) {
        GString *secret = g_string_new(NULL);
        g_string_append(g_string_append_c(secret, '\0'), settings->bounce_user);
        g_string_append(g_string_append_c(secret, '\0'), settings->bounce_password);
        return authenticate(imap, "AUTHENTICATE PLAIN", secret, error);
    }
    g_autofree char *user = quote(settings->bounce_user);
    g_autofree char *password = quote(settings->bounce_password);
    g_autofree char *command = g_strjoin(" ", "LOGIN", user, password, NULL);
    return run(imap, command, 0, NULL, NULL, error);
}

static bool log_in(struct imap *imap, GError **error)
{
    bool has_password = imap->channel->feedback.bounce_password != NULL;
    g_autoptr(GError) fault = NULL;
    if (!run(imap, "CAPABILITY", 0, NULL, NULL, error))
        return false;
    if (has_password ? give_password(imap, &fault) : give_token(imap, &fault))
        return true;
    if (fault->code != ERROR_INVALID)
        return error_set(error, (enum error_code)fault->code, "%s", fault->message);
    /* Not the server's words, which may quote the secret. */
    return error_set(
        error, ERROR_UNREACHABLE, "the login was refused; see bounce_user and %s",
        !has_password ? "whether the OAuth application may read that mailbox"
        : imap->offers_tokens
            ? "bounce_password. If the server takes only tokens, as Microsoft 365 does, "
              "set oauth_url in place of the password"
            : "bounce_password");
}

/* NetEase opens no mailbox for a client without a name. Servers that lack the command say no. */
static bool introduce(struct imap *imap, GError **error)
{
    g_autoptr(GError) fault = NULL;
    return run(imap, "ID (\"name\" \"alertd\")", 0, NULL, NULL, &fault) ||
           fault->code == ERROR_INVALID ||
           error_set(error, (enum error_code)fault->code, "%s", fault->message);
}

static bool examine(struct imap *imap, const char *path, GError **error)
{
    path += strspn(path, "/");
    g_autofree char *name =
        g_convert(*path ? path : "INBOX", -1, "UTF-7-IMAP", "UTF-8", NULL, NULL, NULL);
    if (!name)
        return error_set(error, ERROR_INVALID, "the mailbox's name in bounce_url is not UTF-8");
    g_autofree char *quoted = quote(name);
    g_autofree char *command = g_strconcat("EXAMINE ", quoted, NULL);
    return run(imap, command, 0, NULL, NULL, error);
}

struct imap *imap_open(const struct channel *channel, const struct latch *stop, GError **error)
{
    g_autoptr(GUri) url =
        g_uri_parse(channel->feedback.bounce_url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!url || !g_uri_get_host(url)) {
        error_set(error, ERROR_INVALID, "bounce_url cannot be read");
        return NULL;
    }
    OWNED(imap) imap = g_new(struct imap, 1);
    *imap = (struct imap){channel,
                          {.stop = stop},
                          transfer_new("imap,imaps", channel->ca_file),
                          .input = {receive, imap, g_string_new(NULL)}};
    return connect_to(imap, url, error) && log_in(imap, error) && introduce(imap, error) &&
                   examine(imap, g_uri_get_path(url), error)
               ? g_steal_pointer(&imap)
               : NULL;
}

void imap_free(struct imap *imap)
{
    transfer_free(imap->transfer);
    g_string_free(imap->input.received, true);
    g_free(imap);
}

uint32_t imap_validity(const struct imap *imap)
{
    return imap->validity;
}

bool imap_fetch(struct imap *imap, uint32_t after, imap_callback *on_mail, void *context,
                GError **error)
{
    if (imap->next_uid > 0 && imap->next_uid - 1 <= after)
        return true;
    g_autofree char *command = g_strdup_printf("UID FETCH %" PRIu32 ":* (UID BODY.PEEK[]<0.%zu>)",
                                               after + 1, REPORT_MAIL_MAX_BYTES);
    return run(imap, command, after, on_mail, context, error);
}

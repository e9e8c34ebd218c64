/* Twilio's status callbacks and incoming messages: signed forms. */
#include "parsing.h"

#include "alertd/base/secret.h"

#include <string.h>

/* Left to itself, Twilio does not repeat a request that got a 5xx. */
#define RETRIES "#rc=5&rp=all"
#define OPTED_OUT "21610"
#define FIELDS_MAX 500

/* The steps on the way, such as `sent`, tell us nothing new. */
static const struct term statuses[] = {
    {"delivered", REPORT_DELIVERED},
    {"read", REPORT_DELIVERED},
    {"undelivered", REPORT_FAILED},
    {"failed", REPORT_FAILED},
    {"canceled", REPORT_FAILED},
    {"accepted", REPORT_NONE},
    {"scheduled", REPORT_NONE},
    {"queued", REPORT_NONE},
    {"sending", REPORT_NONE},
    {"sent", REPORT_NONE},
    {0},
};

char *twilio_callback_url(const struct config *config, const struct channel *channel,
                          const char *id)
{
    g_autofree char *url = report_url(config, channel);
    return url ? g_strconcat(url, "?delivery=", id, RETRIES, NULL) : NULL;
}

static int compare_fields(const void *left, const void *right)
{
    char *const *one = *(char **const *)left;
    char *const *other = *(char **const *)right;
    int order = strcmp(one[0], other[0]);
    return order ? order : strcmp(one[1], other[1]);
}

/* Each distinct name and value, sorted, with nothing between them. */
static char *signed_fields(const struct push *push)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    GUriParamsIter form;
    g_uri_params_iter_init(&form, push->length ? push->body : "", (gssize)push->length, "&",
                           G_URI_PARAMS_WWW_FORM);
    for (char *field[3] = {0};
         fields->len < FIELDS_MAX && g_uri_params_iter_next(&form, field, field + 1, NULL);)
        g_ptr_array_add(fields, g_memdup2(field, sizeof field));
    if (fields->len == FIELDS_MAX)
        return NULL;
    g_ptr_array_sort(fields, compare_fields);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++) {
        char **field = fields->pdata[i];
        if (i == 0 || compare_fields(&fields->pdata[i - 1], &fields->pdata[i]) != 0)
            g_string_append(g_string_append(text, field[0]), field[1]);
    }
    return g_string_free(text, false);
}

static bool signs(const char *signature, const char *token, const char *text)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA1, (const guchar *)token, strlen(token));
    g_hmac_update(hmac, (const guchar *)text, -1);
    guint8 digest[20];
    gsize size = sizeof digest;
    g_hmac_get_digest(hmac, digest, &size);
    g_autofree char *expected = g_base64_encode(digest, size);
    return secret_equals(signature, expected);
}

/* `url` without its port, or with the default one if it names none. */
static char *toggle_port(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri)
        return g_strdup(url);
    const char *scheme = g_uri_get_scheme(uri);
    int usual = g_str_equal(scheme, "https") ? 443 : 80;
    return g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, g_uri_get_host(uri),
                      g_uri_get_port(uri) < 0 ? usual : -1, g_uri_get_path(uri), NULL, NULL);
}

/* Twilio's SDKs accept the URL with and without its port. They do not say whether the fragment
 * is signed. */
static bool is_signed(const struct config *config, const struct channel *channel,
                      const struct push *push)
{
    const char *signature = push->header(push->request, "X-Twilio-Signature");
    g_autofree char *fields = signature ? signed_fields(push) : NULL;
    g_autofree char *other = toggle_port(config->web.public_url);
    for (unsigned way = 0; fields && way < 4; way++) {
        g_autofree char *text = g_strconcat(way & 1 ? other : config->web.public_url, push->target,
                                            way & 2 ? RETRIES : "", fields, NULL);
        if (signs(signature, channel->password, text))
            return true;
    }
    return false;
}

static void read_status(GHashTable *form, const char *status, const char *delivery,
                        struct reports *reports)
{
    const char *code = g_hash_table_lookup(form, "ErrorCode");
    g_autofree char *detail = detail_of(status, code);
    struct report report = {
        .kind = reports_kind_of(reports, statuses, status),
        .delivery = delivery,
        .reference = g_hash_table_lookup(form, "MessageSid"),
        .address = g_hash_table_lookup(form, "To"),
        .detail = detail,
        .is_dead_address = is_dead_number_code(code),
    };
    reports_add(reports, report);
    report.kind = g_strcmp0(code, OPTED_OUT) == 0 ? REPORT_UNSUBSCRIBED : REPORT_NONE;
    reports_add(reports, report);
}

static bool read_push(const struct channel *channel, const struct push *push,
                      struct reports *reports, GError **error)
{
    g_autoptr(GHashTable) query = form_read(query_of(push), strlen(query_of(push)), error);
    g_autoptr(GHashTable) form = query ? form_read(push->body, push->length, error) : NULL;
    if (!form)
        return false;
    const char *status = g_hash_table_lookup(form, "MessageStatus");
    if (status && !g_str_equal(status, "received")) {
        read_status(form, status, g_hash_table_lookup(query, "delivery"), reports);
        return true;
    }
    /* A Messaging Service may have keywords of its own, and then says what the reply means. */
    static const struct term meanings[] = {{"STOP", REPORT_STOP}, {"START", REPORT_START}, {0}};
    struct reply reply = {
        .from = g_hash_table_lookup(form, "From"),
        .text = g_hash_table_lookup(form, "Body"),
        .id = g_hash_table_lookup(form, "MessageSid"),
        .meaning = kind_of(meanings, g_hash_table_lookup(form, "OptOutType")),
    };
    reports_add_reply(reports, channel, reply);
    return reply.from || error_set(error, ERROR_INVALID, "neither MessageStatus nor From is given");
}

const struct report_format twilio_reports = {
    .read = read_push,
    .is_signed = is_signed,
    .reply_type = "text/xml",
    .reply = "<Response/>",
    .url_end = RETRIES,
    .where = "at Twilio as the webhook for incoming messages, to hear of STOP. Without the part "
             "from # on, Twilio does not repeat a reply that comes while the ledger is down",
};

/* The `webhook` type: Standard Webhooks, with the delivery's id as the idempotency key. */
#include "custom.h"
#include "webhook_signature.h"

#include <inttypes.h>
#include <string.h>

#define NOT_FOUND 404

static const struct meaning statuses[] = {
    {"401", OUTCOME_CHANNEL_FAULT, "secret"},
    {"403", OUTCOME_UNCLEAR_REFUSAL, "secret"},
    {"405", OUTCOME_CHANNEL_FAULT, "method"},
    {"415", OUTCOME_CHANNEL_FAULT, "content_type"},
    /* The standard asks for another try, which the id makes harmless. */
    {"504", OUTCOME_UNCLEAR_TEMPORARY, NULL},
    {0},
};

static void destroy(void *shared)
{
    struct gateway *gateway = shared;
    g_clear_pointer(&gateway->own, g_ptr_array_unref);
    gateway_destroy(gateway);
}

/* The gateway's `own` is the signing keys, if there are any. The secret itself never travels, but
 * the receiver knows it and may quote it. */
static void *create(const struct config *config, const struct channel *channel, GError **error)
{
    struct gateway *gateway = custom_gateway_new(config, channel, error);
    if (!gateway || !custom_of(channel)->secret)
        return gateway;
    GPtrArray *keys = gateway->own = webhook_keys(custom_of(channel)->secret, error);
    if (!keys) {
        destroy(gateway);
        return NULL;
    }
    for (unsigned i = 0; i < keys->len; i++) {
        gsize length;
        const guchar *key = g_bytes_get_data(keys->pdata[i], &length);
        g_autofree char *encoded = g_base64_encode(key, length);
        encoded[strcspn(encoded, "=")] = '\0';
        secrets_add(gateway->secrets, encoded);
    }
    return gateway;
}

/* `keys` is NULL for a request that is not signed. */
static enum outcome call(struct gateway_line *line, const char *id, const GPtrArray *keys,
                         struct http_request request, const struct variables *variables,
                         struct deadline deadline, struct send_result *result)
{
    g_autofree char *timestamp = g_strdup_printf("%" PRId64, clock_wall() / SECOND);
    g_autofree char *signature =
        keys ? webhook_sign(keys, id, timestamp, request.body ? request.body : "") : NULL;
    const struct http_header headers[] = {
        {"webhook-id", id},
        {"webhook-timestamp", timestamp},
        {"webhook-signature", signature},
    };
    request.headers = headers;
    request.header_count = G_N_ELEMENTS(headers);
    return custom_call(line, request, variables, deadline, result);
}

static enum outcome send_data(void *opened, const struct message *message, struct deadline deadline,
                              struct send_result *result)
{
    struct gateway_line *line = opened;
    const struct channel *channel = line->gateway->channel;
    g_autofree char *url = NULL;
    g_autofree char *body = NULL;
    const char *row_secret;
    if (!custom_render(channel, custom_of(channel)->body.template, message, &url, &body, result) ||
        !gateway_row_secret(line, message, &row_secret, result))
        return OUTCOME_TEMPORARY;
    g_autoptr(GPtrArray) row_keys = row_secret ? webhook_customer_keys(row_secret) : NULL;
    if (row_secret && !row_keys)
        return result_set(result, OUTCOME_TEMPORARY, "secret_column",
                          "%s starts with whsec_, but no base64 follows", channel->secret_column);

    struct http_request request = {
        .method = custom_of(channel)->method,
        .url = url,
        .body = custom_takes_default_body(channel) ? message->payload : body,
        .guard = channel->destinations_fail_alone ? &channel->allow_networks : NULL,
        .secret = row_secret,
    };
    const GPtrArray *keys = row_keys || request.guard ? row_keys : line->gateway->own;
    enum outcome outcome =
        call(line, message->id, keys, request, &message->variables, deadline, result);
    return outcome == OUTCOME_ACCEPTED ? custom_judge(line, statuses, result) : outcome;
}

static bool find_in_inquiry(const void *context, const char *name, const char **value)
{
    const struct inquiry *inquiry = context;
    if (g_ascii_strcasecmp(name, "delivery") == 0)
        *value = inquiry->id;
    else if (g_ascii_strcasecmp(name, "account") == 0)
        *value = inquiry->account;
    else if (g_ascii_strcasecmp(name, "reference") == 0)
        *value = inquiry->reference;
    else
        return false;
    return true;
}

/* With a hole in it, the URL would ask about something else. */
static bool check_inquiry(const struct template *url, const struct inquiry *inquiry, GError **error)
{
    const struct template_variable *variable;
    for (size_t i = 0; (variable = template_variable(url, i)); i++) {
        const char *value = NULL;
        find_in_inquiry(inquiry, variable->name, &value);
        if (!value && !variable->has_default)
            return error_set(error, ERROR_INVALID, "this delivery has no {{%s}} for status_url",
                             variable->name);
    }
    return true;
}

static bool can_ask(const struct channel *channel)
{
    return custom_of(channel)->status_url.template != NULL;
}

static bool ask(void *opened, const struct inquiry *inquiry, struct deadline deadline,
                struct remote_answer *answer, GError **error)
{
    struct gateway_line *line = opened;
    const struct template *status_url = custom_of(line->gateway->channel)->status_url.template;
    struct variables variables = {.find = find_in_inquiry, .context = inquiry};
    if (!check_inquiry(status_url, inquiry, error))
        return false;
    g_autofree char *url = custom_render_url(status_url, &variables, error);
    if (!url)
        return false;

    struct send_result result = {0};
    struct http_request request = {.method = "GET", .url = url};
    if (call(line, inquiry->id, line->gateway->own, request, NULL, deadline, &result) !=
        OUTCOME_ACCEPTED)
        return gateway_no_answer(&result, deadline, error);
    const char *detail = gateway_field(line, "detail");
    if (line->reply.status == NOT_FOUND)
        return gateway_answer(line, REMOTE_NOT_FOUND, detail, NULL, answer);
    const char *status = http_is_success(&line->reply) ? gateway_field(line, "status") : NULL;
    for (enum remote_state state = 0; status && state <= REMOTE_NOT_FOUND; state++)
        if (g_ascii_strcasecmp(status, remote_state_name(state)) == 0) {
            gateway_answer(line, state, detail, NULL, answer);
            answer->is_dead_address = g_strcmp0(gateway_field(line, "dead_address"), "true") == 0;
            return true;
        }

    gateway_reject(line, NULL, NULL, NULL, &result);
    return error_set(error, ERROR_UNREACHABLE,
                     "status_url gave no status of pending, delivered, failed or not_found: %s",
                     result.reply);
}

static const struct driver driver = {
    .create = create,
    .destroy = destroy,
    .open = gateway_open,
    .close = gateway_close,
    .send = send_data,
    .show = gateway_show,
    .check = gateway_check,
    .ask = ask,
    .can_ask = can_ask,
};

static void warn_of_unsent_secrets(const struct channel *channel, const struct section *section)
{
    const struct setting *secret = setting_find(section, "secret");
    if (secret && !can_ask(channel))
        warn_of(secret, "signs nothing that goes to a customer's URL; use secret_column");
    for (size_t i = 0; i < channel->header_count; i++) {
        g_autofree char *key = g_strconcat("header.", channel->headers[i].name, NULL);
        if (custom_is_own_secret(&channel->headers[i]))
            warn_of(setting_find(section, key), "looks like a secret, so no customer is sent it");
    }
}

static void complete(struct channel *channel, const struct section *section)
{
    custom_complete(channel, section);
    const struct setting *url = setting_find(section, "url");
    if (!url && !setting_find(section, "to"))
        section_lacks(section, "url", "url = https://HOST/PATH");
    if (url && channel->destinations_fail_alone)
        warn_of(url, "is not used, since to names each customer's own");
    if (channel->destinations_fail_alone)
        warn_of_unsent_secrets(channel, section);
    if (channel->feedback.confirm_after)
        setting_needs(section, "confirm_after", "status_url");
}

static const struct key keys[] = {
    DESTINATION_KEYS,
    CUSTOM_KEYS,
    KEY_FEEDBACK_SECRET,
    KEY_CONFIRM_AFTER,
    {"url", read_url_template, CUSTOM(url), .traits = FROM_FILE},
    {"secret", read_text, CUSTOM(secret), .traits = SECRET | MANY_LINES},
    {"status_url", read_url_template, CUSTOM(status_url), .traits = FROM_FILE | NO_MESSAGE},
    {0},
};

const struct channel_type webhook_type = {
    .name = "webhook",
    .medium = MEDIUM_DATA,
    .keys = keys,
    .settings_size = sizeof(struct custom_settings),
    .complete = complete,
    .driver = &driver,
    .reports = &json_reports,
};

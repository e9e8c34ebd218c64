/* Twilio's Messages API. It has no field for a reference of ours. */
#include "gateway.h"

struct twilio_settings {
    const char *messaging_service_sid;
};

static const struct meaning codes[] = {
    {"21211", OUTCOME_REFUSED, NULL},           /* not a phone number */
    {"21217", OUTCOME_REFUSED, NULL},           /* likewise */
    {"21614", OUTCOME_REFUSED, NULL},           /* not a mobile */
    {"21635", OUTCOME_REFUSED, NULL},           /* a landline */
    {"2126[568]", OUTCOME_REFUSED, NULL},       /* a short code, our own number, a premium one */
    {"21617", OUTCOME_REFUSED, "max_segments"}, /* over 1600 characters */
    {"21610", OUTCOME_UNSUBSCRIBED, NULL},

    /* Our account or template is not set up for this message, though it may be for others. */
    {"21408", OUTCOME_TEMPORARY, NULL},   /* the country is not enabled */
    {"21608", OUTCOME_TEMPORARY, NULL},   /* a trial account, and a number not verified */
    {"21612", OUTCOME_TEMPORARY, "from"}, /* no route from this sender */
    {"21602", OUTCOME_TEMPORARY, "sms"},  /* no text */

    {"20003", OUTCOME_CHANNEL_FAULT, "auth_token"},
    {"20005", OUTCOME_CHANNEL_FAULT, "account_sid"}, /* not active */
    {"20404", OUTCOME_CHANNEL_FAULT, "account_sid"},
    {"21212", OUTCOME_CHANNEL_FAULT, "from"},
    {"21603", OUTCOME_CHANNEL_FAULT, "from"},
    {"21606", OUTCOME_CHANNEL_FAULT, "from"},
    {"21659", OUTCOME_CHANNEL_FAULT, "from"},    /* not a Twilio number */
    {"2166[01]", OUTCOME_CHANNEL_FAULT, "from"}, /* another account's, or unable to text */
    {"2170[1345]", OUTCOME_CHANNEL_FAULT, "messaging_service_sid"}, /* unknown, or has no sender */
    {"21609", OUTCOME_CHANNEL_FAULT, "feedback_secret"}, /* the callback's URL is refused */
    {"20429", OUTCOME_CHANNEL_FAULT, "rate"},
    {"21611", OUTCOME_CHANNEL_FAULT, "rate"}, /* the sender's queue is full */
    {"63038", OUTCOME_CHANNEL_FAULT, "daily_limit"},
    {0},
};

static void *create(const struct config *config, const struct channel *channel, GError **error)
{
    struct gateway *gateway =
        gateway_new(config, channel, channel->url ? channel->url : "https://api.twilio.com", error);
    if (gateway)
        secrets_add_login(gateway->secrets, channel->user, channel->password);
    return gateway;
}

/* Posts `form` to the list of messages, or gets the one with `sid`. */
static enum outcome call(struct gateway_line *line, const char *form, const char *sid,
                         struct deadline deadline, struct send_result *result)
{
    const struct channel *channel = line->gateway->channel;
    g_autoptr(GString) url = g_string_new(line->gateway->origin);
    g_string_append(url, "/2010-04-01/Accounts/");
    g_string_append_uri_escaped(url, channel->user, NULL, false);
    g_string_append(url, sid ? "/Messages/" : "/Messages");
    g_string_append_uri_escaped(url, sid ? sid : "", NULL, false);
    g_string_append(url, ".json");

    struct http_request request = {
        .method = form ? "POST" : "GET",
        .url = url->str,
        .user = channel->user,
        .password = channel->password,
        .headers = &(struct http_header){"Accept", HTTP_JSON},
        .header_count = 1,
        .content_type = form ? HTTP_FORM : NULL,
        .body = form,
    };
    return gateway_call(line, &request, deadline, result);
}

static enum outcome reject(struct gateway_line *line, struct send_result *result)
{
    return gateway_reject(line, codes, gateway_field(line, "code"), gateway_field(line, "message"),
                          result);
}

static enum outcome send_sms(void *opened, const struct message *message, struct deadline deadline,
                             struct send_result *result)
{
    struct gateway_line *line = opened;
    const struct twilio_settings *settings = line->gateway->channel->settings;
    g_autofree char *from = NULL;
    /* For a row without a sender of its own, the messaging service chooses one. */
    if (!gateway_sender(line, message, "from", &from, result) &&
        !(from && settings->messaging_service_sid))
        return OUTCOME_TEMPORARY;
    g_autoptr(GString) form = g_string_new(NULL);
    form_add(form, "To", message->to);
    form_add(form, "From", from && *from ? from : NULL);
    form_add(form, "MessagingServiceSid", settings->messaging_service_sid);
    form_add(form, "Body", message->text);
    g_autofree char *callback =
        twilio_callback_url(line->gateway->config, line->gateway->channel, message->id);
    form_add(form, "StatusCallback", callback);

    enum outcome outcome = call(line, form->str, NULL, deadline, result);
    if (outcome != OUTCOME_ACCEPTED)
        return outcome;
    const char *sid = gateway_field(line, "sid");
    if (sid && http_is_success(&line->reply))
        return gateway_accept(line, sid, NULL, result);
    return reject(line, result);
}

/* "sent" only says that the carrier has it, so it is still pending. */
static enum remote_state state_of(const char *status)
{
    if (g_strv_contains((const char *[]){"delivered", "read", NULL}, status))
        return REMOTE_DELIVERED;
    if (g_strv_contains((const char *[]){"failed", "undelivered", "canceled", NULL}, status))
        return REMOTE_FAILED;
    return REMOTE_PENDING;
}

static bool ask(void *opened, const struct inquiry *inquiry, struct deadline deadline,
                struct remote_answer *answer, GError **error)
{
    struct gateway_line *line = opened;
    if (!inquiry->reference || !*inquiry->reference)
        return error_set(error, ERROR_INVALID, "Twilio gave this delivery no id to ask about");
    struct send_result result = {0};
    if (call(line, NULL, inquiry->reference, deadline, &result) != OUTCOME_ACCEPTED)
        return gateway_no_answer(&result, deadline, error);

    const char *status = gateway_field(line, "status");
    if (status && http_is_success(&line->reply)) {
        const char *code = gateway_field(line, "error_code");
        g_autofree char *cause =
            code ? g_strconcat(code, " ", gateway_field(line, "error_message"), NULL) : NULL;
        gateway_answer(line, state_of(status), status, cause, answer);
        answer->is_dead_address = is_dead_number_code(code);
        return true;
    }
    if (g_strcmp0(gateway_field(line, "code"), "20404") == 0)
        return gateway_answer(line, REMOTE_NOT_FOUND, gateway_field(line, "message"), NULL, answer);
    reject(line, &result);
    return gateway_no_answer(&result, deadline, error);
}

static const struct driver driver = {
    .create = create,
    .destroy = gateway_destroy,
    .open = gateway_open,
    .close = gateway_close,
    .send = send_sms,
    .show = gateway_show,
    .check = gateway_check,
    .ask = ask,
};

static void complete(struct channel *channel G_GNUC_UNUSED, const struct section *section)
{
    if (!setting_find(section, "from") && !setting_find(section, "messaging_service_sid"))
        section_lacks(section, "sender", "from or messaging_service_sid");
}

static const struct key keys[] = {
    PROVIDER_KEYS,
    KEY_CONFIRM_AFTER,
    {"account_sid", read_word, CHANNEL(user), NEEDED(FROM_FILE, "AC...")},
    {"auth_token", read_text, CHANNEL(password), NEEDED(SECRET, "TOKEN")},
    {"from", read_template, CHANNEL(sender)},
    {"messaging_service_sid", read_word, OWN(struct twilio_settings, messaging_service_sid)},
    {0},
};

const struct channel_type twilio_type = {
    .name = "twilio",
    .medium = MEDIUM_SMS,
    .sends_callback = true,
    .keys = keys,
    .settings_size = sizeof(struct twilio_settings),
    .complete = complete,
    .driver = &driver,
    .reports = &twilio_reports,
};

/* Tencent Cloud SMS, version 2021-01-11. */
#include "tencent.h"

#include "gateway.h"
#include "hash.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* How long before our time for a send Tencent's may be. */
#define TIME_MARGIN (10 * MINUTE)
#define ENTRY "Response.SendStatusSet.0."
#define REPORT "Response.PullSmsSendStatusSet.%u."

struct tencent_settings {
    const char *sdk_app_id, *region;
};

/* For the call as a whole and for the number's entry alike. */
static const struct meaning codes[] = {
    {"InvalidParameterValue.IncorrectPhoneNumber", OUTCOME_REFUSED, NULL},
    {"UnsupportedOperation.Unsup*ortedRegion", OUTCOME_REFUSED, NULL}, /* spelt in two ways */
    {"FailedOperation.ContainSensitiveWord", OUTCOME_REFUSED, NULL},
    {"InvalidParameterValue.ContentLengthLimit", OUTCOME_REFUSED, "params"},
    {"FailedOperation.PhoneNumberInBlacklist", OUTCOME_UNSUBSCRIBED, NULL},

    {"LimitExceeded.PhoneNumber*", OUTCOME_TEMPORARY, NULL},
    {"LimitExceeded.DeliveryFrequencyLimit", OUTCOME_TEMPORARY, NULL},
    {"FailedOperation.MarketingSendTimeConstraint", OUTCOME_TEMPORARY, "quiet_hours"},
    /* Our account or template does not suit this number or these values; it may suit others. */
    {"LimitExceeded.AppCountryOrRegion*", OUTCOME_TEMPORARY, NULL},
    {"UnsupportedOperation.*TemplateTo*Phone", OUTCOME_TEMPORARY, "template_id"},
    {"InvalidParameterValue.*TemplateParameter*", OUTCOME_TEMPORARY, "params"},

    {"InternalError.Timeout", OUTCOME_UNKNOWN, NULL},
    {"InternalError.SendAndRecvFail", OUTCOME_UNKNOWN, NULL},

    /* One template is wrong. The channel may carry others. */
    {"FailedOperation.TemplateParamSet*", OUTCOME_UNCLEAR_TEMPORARY, "params"},
    {"FailedOperation.Template*", OUTCOME_UNCLEAR_TEMPORARY, "template_id"},

    {"FailedOperation.Signature*", OUTCOME_CHANNEL_FAULT, "sign_name"},
    {"AuthFailure.SignatureFailure", OUTCOME_CHANNEL_FAULT, "secret_key"},
    {"AuthFailure.*SecretId*", OUTCOME_CHANNEL_FAULT, "secret_id"},
    {"*SdkAppId*", OUTCOME_CHANNEL_FAULT, "sdk_app_id"},
    {"RequestLimitExceeded*", OUTCOME_CHANNEL_FAULT, "rate"},
    {"LimitExceeded.*DailyLimit", OUTCOME_CHANNEL_FAULT, "daily_limit"},
    {"FailedOperation.InsufficientBalance*", OUTCOME_CHANNEL_FAULT, NULL},
    {"AuthFailure*", OUTCOME_CHANNEL_FAULT, NULL},           /* our clock, among others */
    {"UnauthorizedOperation*", OUTCOME_CHANNEL_FAULT, NULL}, /* the account's standing */

    {"InternalError*", OUTCOME_UNCLEAR_TEMPORARY, NULL},
    {"ServiceUnavailable", OUTCOME_UNCLEAR_TEMPORARY, NULL},
    {"LimitExceeded*", OUTCOME_UNCLEAR_TEMPORARY, NULL},
    {0},
};

char *tencent_sign(const char *secret_id, const char *secret_key, const char *host,
                   const char *body, wall_time now)
{
    g_autofree char *day = g_strndup(clock_format(now).text, strlen("YYYY-MM-DD"));
    g_autofree char *body_hash = sha256_hex(body);
    g_autofree char *canonical = g_strdup_printf(
        "POST\n/\n\ncontent-type:application/json\nhost:%s\n\ncontent-type;host\n%s", host,
        body_hash);
    g_autofree char *hash = sha256_hex(canonical);
    g_autofree char *to_sign = g_strdup_printf(
        "TC3-HMAC-SHA256\n%" PRId64 "\n%s/sms/tc3_request\n%s", now / SECOND, day, hash);

    g_autofree char *secret = g_strconcat("TC3", secret_key, NULL);
    struct hash day_key = hmac(secret, strlen(secret), day);
    struct hash service_key = hmac(day_key.bytes, HASH_BYTES, "sms");
    struct hash key = hmac(service_key.bytes, HASH_BYTES, "tc3_request");
    g_autofree char *signature = hmac_hex(key.bytes, HASH_BYTES, to_sign);
    return g_strdup_printf("TC3-HMAC-SHA256 Credential=%s/%s/sms/tc3_request, "
                           "SignedHeaders=content-type;host, Signature=%s",
                           secret_id, day, signature);
}

static void *create(const struct config *config, const struct channel *channel, GError **error)
{
    return gateway_new(config, channel,
                       channel->url ? channel->url : "https://sms.tencentcloudapi.com", error);
}

/* OUTCOME_ACCEPTED if Tencent took the call as a whole. */
static enum outcome call(struct gateway_line *line, const char *action, const json_t *arguments,
                         struct deadline deadline, struct send_result *result)
{
    const struct gateway *gateway = line->gateway;
    const struct tencent_settings *settings = gateway->channel->settings;
    wall_time now = clock_wall();
    g_autofree char *body = json_dumps(arguments, JSON_COMPACT);
    g_autofree char *timestamp = g_strdup_printf("%" PRId64, now / SECOND);
    g_autofree char *authorization =
        tencent_sign(gateway->channel->user, gateway->channel->password,
                     g_uri_get_host(gateway->url), body, now);
    const struct http_header headers[] = {
        {"X-TC-Action", action},          {"X-TC-Version", "2021-01-11"},
        {"X-TC-Timestamp", timestamp},    {"X-TC-Region", settings->region},
        {"Authorization", authorization},
    };
    struct http_request request = {
        .method = "POST",
        .url = gateway->origin,
        .headers = headers,
        .header_count = G_N_ELEMENTS(headers),
        .content_type = HTTP_JSON,
        .body = body,
    };
    enum outcome outcome = gateway_call(line, &request, deadline, result);
    if (outcome != OUTCOME_ACCEPTED)
        return outcome;
    const char *code = gateway_field(line, "Response.Error.Code");
    if (!code && http_is_success(&line->reply) && gateway_field(line, "Response.RequestId"))
        return OUTCOME_ACCEPTED;
    return gateway_reject(line, codes, code, gateway_field(line, "Response.Error.Message"), result);
}

/* Tencent takes only strings, so [{{balance}}] becomes ["4.50"]. NULL if `params` is no array. */
static json_t *list_values(const char *params)
{
    if (!params)
        return json_array();
    OWNED(document) document = document_parse(params, strlen(params), NULL);
    if (!document || params[strspn(params, " \t\r\n")] != '[')
        return NULL;
    json_t *values = json_array();
    for (unsigned i = 0;; i++) {
        char index[16];
        g_snprintf(index, sizeof index, "%u", i);
        if (!document_has(document, index))
            return values;
        const char *value = document_get(document, index);
        json_array_append_new(values, json_string(value ? value : ""));
    }
}

static enum outcome send_sms(void *opened, const struct message *message, struct deadline deadline,
                             struct send_result *result)
{
    struct gateway_line *line = opened;
    const struct tencent_settings *settings = line->gateway->channel->settings;
    if (!message->template_id)
        return gateway_lack_template(line, result);
    g_autofree char *sign_name = NULL;
    if (!gateway_sender(line, message, "sign_name", &sign_name, result))
        return OUTCOME_TEMPORARY;
    json_t *values = list_values(message->params);
    if (!values)
        return result_set(result, OUTCOME_UNCLEAR_TEMPORARY, "params",
                          "params is not a JSON array");
    json_auto_t *arguments =
        json_pack("{s:[s], s:s, s:s*, s:s, s:o, s:s}", "PhoneNumberSet", message->to, "SmsSdkAppId",
                  settings->sdk_app_id, "SignName", sign_name, "TemplateId", message->template_id,
                  "TemplateParamSet", values, "SessionContext", message->id);

    enum outcome outcome = call(line, "SendSms", arguments, deadline, result);
    if (outcome != OUTCOME_ACCEPTED)
        return outcome;
    const char *code = gateway_field(line, ENTRY "Code");
    if (g_strcmp0(code, "Ok") == 0)
        return gateway_accept(line, gateway_field(line, ENTRY "SerialNo"), NULL, result);
    return gateway_reject(line, codes, code, gateway_field(line, ENTRY "Message"), result);
}

/* Tencent lists only what a carrier has reported on, so a missing entry proves nothing. */
static bool ask(void *opened, const struct inquiry *inquiry, struct deadline deadline,
                struct remote_answer *answer, GError **error)
{
    struct gateway_line *line = opened;
    const struct tencent_settings *settings = line->gateway->channel->settings;
    if (!inquiry->to)
        return error_set(error, ERROR_INVALID, "this delivery has no number to ask about");
    json_auto_t *arguments =
        json_pack("{s:I, s:i, s:i, s:s, s:s}", "BeginTime",
                  (json_int_t)((inquiry->attempted_at - TIME_MARGIN) / SECOND), "Offset", 0,
                  "Limit", 100, "PhoneNumber", inquiry->to, "SmsSdkAppId", settings->sdk_app_id);
    struct send_result result = {0};
    if (call(line, "PullSmsSendStatusByPhoneNumber", arguments, deadline, &result) !=
        OUTCOME_ACCEPTED)
        return gateway_no_answer(&result, deadline, error);

    const char *serial;
    for (unsigned i = 0; (serial = gateway_field(line, REPORT "SerialNo", i)); i++) {
        /* SessionContext comes back only for accounts that have asked for it. */
        if (g_strcmp0(serial, inquiry->reference) != 0 &&
            g_strcmp0(gateway_field(line, REPORT "SessionContext", i), inquiry->id) != 0)
            continue;
        const char *status = gateway_field(line, REPORT "ReportStatus", i);
        enum remote_state state = g_strcmp0(status, "SUCCESS") == 0 ? REMOTE_DELIVERED
                                  : g_strcmp0(status, "FAIL") == 0  ? REMOTE_FAILED
                                                                    : REMOTE_PENDING;
        const char *code = gateway_field(line, REPORT "Description", i);
        gateway_answer(line, state, status, code, answer);
        answer->is_dead_address = is_dead_number_code(code);
        return true;
    }
    return gateway_answer(line, REMOTE_PENDING, "no report from the carrier", NULL, answer);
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

static const struct key keys[] = {
    PROVIDER_KEYS,
    KEY_CONFIRM_AFTER,
    {"secret_id", read_word, CHANNEL(user), NEEDED(FROM_FILE, "ID")},
    {"secret_key", read_text, CHANNEL(password), NEEDED(SECRET, "KEY")},
    {"sdk_app_id", read_word, OWN(struct tencent_settings, sdk_app_id), NEEDED(0, "NUMBER")},
    {"region", read_word, OWN(struct tencent_settings, region), NEEDED(0, "ap-guangzhou")},
    {"sign_name", read_template, CHANNEL(sender)},
    {0},
};

const struct channel_type tencent_type = {
    .name = "tencent",
    .reports_by_account = true,
    .medium = MEDIUM_SMS,
    .approval = APPROVAL_WITH_ARRAY,
    .keys = keys,
    .settings_size = sizeof(struct tencent_settings),
    .driver = &driver,
    .reports = &tencent_reports,
};

/* Alibaba Cloud's Dysmsapi, version 2017-05-25. */
#include "aliyun.h"

#include "gateway.h"
#include "hash.h"

#include <string.h>

#define CHINA_OFFSET (8 * HOUR)
/* How far Aliyun's time for a send may be from ours. */
#define TIME_MARGIN (15 * MINUTE)
#define RECORD "SmsSendDetailDTOs.SmsSendDetailDTO.%u."

static const struct meaning codes[] = {
    {"isv.MOBILE_NUMBER_ILLEGAL", OUTCOME_REFUSED, NULL},
    {"isv.BLACK_KEY_CONTROL_LIMIT", OUTCOME_REFUSED, NULL},
    {"isv.SMS_CONTENT_ILLEGAL", OUTCOME_REFUSED, NULL},
    {"isv.CUSTOMER_REFUSED", OUTCOME_UNSUBSCRIBED, NULL},

    {"isv.BUSINESS_LIMIT_CONTROL", OUTCOME_TEMPORARY, NULL}, /* too many to this number */
    /* Our template does not suit this number or these values, though it may suit others. */
    {"isv.DOMESTIC_NUMBER_NOT_SUPPORTED", OUTCOME_TEMPORARY, "template_id"},
    {"isv.PARAM_LENGTH_LIMIT", OUTCOME_TEMPORARY, "params"},
    {"isv.PARAM_NOT_SUPPORT_URL", OUTCOME_TEMPORARY, "params"},
    {"isv.TEMPLATE_PARAMS_ILLEGAL", OUTCOME_TEMPORARY, "params"},
    {"isv.INVALID_PARAMETERS", OUTCOME_TEMPORARY, "params"},

    /* One template is wrong. The channel may carry others. */
    {"isv.INVALID_JSON_PARAM", OUTCOME_UNCLEAR_TEMPORARY, "params"},
    {"isv.TEMPLATE_MISSING_PARAMETERS", OUTCOME_UNCLEAR_TEMPORARY, "params"},
    {"isv.SMS_TEMPLATE_ILLEGAL", OUTCOME_UNCLEAR_TEMPORARY, "template_id"},

    {"isv.*SIGN*", OUTCOME_CHANNEL_FAULT, "sign_name"},
    {"InvalidAccessKeyId*", OUTCOME_CHANNEL_FAULT, "access_key_id"},
    {"isp.RAM_PERMISSION_DENY", OUTCOME_CHANNEL_FAULT, "access_key_id"},
    {"SignatureDoesNotMatch", OUTCOME_CHANNEL_FAULT, "access_key_secret"},
    {"*Throttling*", OUTCOME_CHANNEL_FAULT, "rate"},
    {"isv.DAY_LIMIT_CONTROL", OUTCOME_CHANNEL_FAULT, "daily_limit"},
    {"isv.MONTH_LIMIT_CONTROL", OUTCOME_CHANNEL_FAULT, NULL},
    {"isv.AMOUNT_NOT_ENOUGH", OUTCOME_CHANNEL_FAULT, NULL},
    {"isv.OUT_OF_SERVICE", OUTCOME_CHANNEL_FAULT, NULL}, /* in arrears */
    {"isv.ACCOUNT_*", OUTCOME_CHANNEL_FAULT, NULL},
    {"isv.PRODUCT_UN*", OUTCOME_CHANNEL_FAULT, NULL}, /* SMS is not activated */
    {"isv.DENY_IP_RANGE", OUTCOME_CHANNEL_FAULT, NULL},
    {"InvalidTimeStamp*", OUTCOME_CHANNEL_FAULT, NULL}, /* our clock */

    {"isp.*", OUTCOME_UNCLEAR_TEMPORARY, NULL}, /* Aliyun's own faults */
    {0},
};

char *aliyun_sign(const char *key_id, const char *secret, const char *query,
                  const struct http_header *headers, size_t header_count)
{
    g_autoptr(GString) block = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < header_count; i++) {
        g_string_append_printf(block, "%s:%s\n", headers[i].name, headers[i].value);
        g_string_append_printf(names, "%s%s", i ? ";" : "", headers[i].name);
    }
    g_autofree char *canonical =
        g_strjoin("\n", "POST", "/", query, block->str, names->str, SHA256_OF_NOTHING, NULL);
    g_autofree char *hash = sha256_hex(canonical);
    g_autofree char *to_sign = g_strconcat("ACS3-HMAC-SHA256\n", hash, NULL);
    g_autofree char *signature = hmac_hex(secret, strlen(secret), to_sign);
    return g_strdup_printf("ACS3-HMAC-SHA256 Credential=%s,SignedHeaders=%s,Signature=%s", key_id,
                           names->str, signature);
}

static void *create(const struct config *config, const struct channel *channel, GError **error)
{
    return gateway_new(config, channel,
                       channel->url ? channel->url : "https://dysmsapi.aliyuncs.com", error);
}

/* Aliyun wants no plus, and reads eleven digits that start with 1 as a mainland mobile, which
 * would give a North American's alert to a stranger. 00 leaves no doubt. */
static char *number_of(const char *e164)
{
    if (g_str_has_prefix(e164, "+86"))
        return g_strdup(e164 + strlen("+86"));
    return g_strconcat(g_str_has_prefix(e164, "+1") ? "00" : "", e164 + 1, NULL);
}

/* `query` is sorted by name. OUTCOME_ACCEPTED if Aliyun said OK. */
static enum outcome call(struct gateway_line *line, const char *action, const char *query,
                         struct deadline deadline, struct send_result *result)
{
    const struct gateway *gateway = line->gateway;
    g_autofree char *url = g_strconcat(gateway->origin, "/?", query, NULL);
    g_autofree char *date = g_strdup_printf("%.19sZ", clock_format(clock_wall()).text);
    g_autofree char *nonce = g_uuid_string_random();
    struct http_header headers[] = {
        {"host", strrchr(gateway->origin, '/') + 1},
        {"x-acs-action", action},
        {"x-acs-content-sha256", SHA256_OF_NOTHING},
        {"x-acs-date", date},
        {"x-acs-signature-nonce", nonce},
        {"x-acs-version", "2017-05-25"},
        /* The last two are not signed. */
        {"accept", HTTP_JSON},
        {"authorization", NULL},
    };
    size_t count = G_N_ELEMENTS(headers);
    g_autofree char *authorization =
        aliyun_sign(gateway->channel->user, gateway->channel->password, query, headers, count - 2);
    headers[count - 1].value = authorization;

    struct http_request request = {
        .method = "POST", .url = url, .headers = headers, .header_count = count, .body = ""};
    enum outcome outcome = gateway_call(line, &request, deadline, result);
    if (outcome != OUTCOME_ACCEPTED)
        return outcome;
    const char *code = gateway_field(line, "Code");
    if (g_strcmp0(code, "OK") == 0)
        return OUTCOME_ACCEPTED;
    return gateway_reject(line, codes, code, gateway_field(line, "Message"), result);
}

static enum outcome send_sms(void *opened, const struct message *message, struct deadline deadline,
                             struct send_result *result)
{
    struct gateway_line *line = opened;
    if (!message->template_id)
        return gateway_lack_template(line, result);
    g_autofree char *sign_name = NULL;
    if (!gateway_sender(line, message, "sign_name", &sign_name, result))
        return OUTCOME_TEMPORARY;
    g_autofree char *number = number_of(message->to);
    g_autoptr(GString) query = g_string_new(NULL);
    form_add(query, "OutId", message->id);
    form_add(query, "PhoneNumbers", number);
    form_add(query, "SignName", sign_name);
    form_add(query, "TemplateCode", message->template_id);
    form_add(query, "TemplateParam", message->params);

    enum outcome outcome = call(line, "SendSms", query->str, deadline, result);
    if (outcome != OUTCOME_ACCEPTED)
        return outcome;
    return gateway_accept(line, gateway_field(line, "BizId"), NULL, result);
}

/* A delivery that was sent again has two records, and one that arrived settles it. */
static void read_records(struct gateway_line *line, const struct inquiry *inquiry,
                         struct remote_answer *answer)
{
    const char *status;
    for (unsigned i = 0; (status = gateway_field(line, RECORD "SendStatus", i)); i++) {
        if (!inquiry->reference && g_strcmp0(gateway_field(line, RECORD "OutId", i), inquiry->id))
            continue;
        enum remote_state state = g_str_equal(status, "3")   ? REMOTE_DELIVERED
                                  : g_str_equal(status, "2") ? REMOTE_FAILED
                                                             : REMOTE_PENDING;
        if (answer->state == REMOTE_DELIVERED ||
            (answer->state == REMOTE_PENDING && state == REMOTE_FAILED))
            continue;
        const char *code = gateway_field(line, RECORD "ErrCode", i);
        gateway_answer(line, state, code, NULL, answer);
        answer->is_dead_address = is_dead_number_code(code);
    }
}

/* Records are filed by number and by the day in China. They carry our id as OutId, so even a
 * delivery whose outcome is unknown can be found. */
static bool ask(void *opened, const struct inquiry *inquiry, struct deadline deadline,
                struct remote_answer *answer, GError **error)
{
    struct gateway_line *line = opened;
    if (!inquiry->to)
        return error_set(error, ERROR_INVALID, "this delivery has no number to ask about");
    g_autofree char *number = number_of(inquiry->to);
    *answer = (struct remote_answer){REMOTE_NOT_FOUND, .detail = "no record"};

    wall_time local = inquiry->attempted_at + CHINA_OFFSET;
    for (int64_t day = (local - TIME_MARGIN) / DAY; day <= (local + TIME_MARGIN) / DAY; day++) {
        g_autoptr(GDateTime) midnight = g_date_time_new_from_unix_utc(day * DAY / SECOND);
        g_autofree char *date = g_date_time_format(midnight, "%Y%m%d");
        g_autoptr(GString) query = g_string_new(NULL);
        form_add(query, "BizId", inquiry->reference);
        form_add(query, "CurrentPage", "1");
        form_add(query, "PageSize", "50");
        form_add(query, "PhoneNumber", number);
        form_add(query, "SendDate", date);

        struct send_result result = {0};
        if (call(line, "QuerySendDetails", query->str, deadline, &result) != OUTCOME_ACCEPTED)
            return gateway_no_answer(&result, deadline, error);
        read_records(line, inquiry, answer);
        if (answer->state != REMOTE_NOT_FOUND)
            break;
    }
    return true;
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
    {"access_key_id", read_word, CHANNEL(user), NEEDED(FROM_FILE, "ID")},
    {"access_key_secret", read_text, CHANNEL(password), NEEDED(SECRET, "SECRET")},
    {"sign_name", read_template, CHANNEL(sender), NEEDED(0, "SIGNATURE")},
    {0},
};

const struct channel_type aliyun_type = {
    .name = "aliyun",
    .reports_by_account = true,
    .medium = MEDIUM_SMS,
    .approval = APPROVAL_WITH_OBJECT,
    .keys = keys,
    .driver = &driver,
    .reports = &aliyun_reports,
};

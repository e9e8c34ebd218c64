#include "chat.h"

#include "alertd/core/address.h"

#include <string.h>

#define MOST_TITLE_BYTES 250
#define TOO_MANY_REQUESTS 429

static void *create(const struct config *config, const struct channel *channel, GError **error)
{
    struct gateway *gateway = gateway_new(config, channel, channel->url, error);
    if (gateway && channel->url)
        secrets_add_destination(gateway->secrets, channel->url);
    return gateway;
}

/* Services without a field for it answer with nothing, with JSON, or with one of these. Any other
 * 2xx is an error in words, or a page from some other server. */
static bool is_acceptance(struct gateway_line *line, const struct chat_service *service)
{
    if (!http_is_success(&line->reply))
        return false;
    if (service->success_field)
        return g_strcmp0(gateway_field(line, "%s", service->success_field),
                         service->success_value) == 0;
    g_autofree char *body = g_strstrip(g_strndup(line->reply.body, sizeof "ok\r\n"));
    return !*body || g_ascii_strcasecmp(body, "ok") == 0 ||
           (gateway_json(line) && g_strcmp0(gateway_field(line, "ok"), "false") != 0);
}

static const char *field_or_null(struct gateway_line *line, const char *path)
{
    return path ? gateway_field(line, "%s", path) : NULL;
}

/* The service's code and words, or else all of its reply. The caller frees it. */
static char *words_of(struct gateway_line *line, const struct chat_service *service)
{
    const char *code = field_or_null(line, service->code_field);
    const char *words = field_or_null(line, service->words_field);
    const char *new_name = field_or_null(line, service->new_name_field);
    if (!code)
        return g_strdup(words ? words : line->reply.body);
    return g_strconcat(code, " ", words ? words : "", new_name ? "; it is now " : NULL, new_name,
                       NULL);
}

static struct meaning meaning_of(const struct chat_service *service, unsigned status,
                                 const char *words)
{
    g_autofree char *numbered = g_strdup_printf("%u %s", status, words);
    const struct meaning *known = meaning_find(service->errors, words);
    known = known ? known : meaning_find(service->errors, numbered);
    return *(known ? known : meaning_of_status(NULL, status));
}

static enum outcome judge(struct gateway_line *line, const struct chat_post *post,
                          struct send_result *result)
{
    const struct channel *channel = line->gateway->channel;
    const struct chat_service *service = chat_service_of(channel);
    struct http_reply *reply = &line->reply;
    if (is_acceptance(line, service))
        return gateway_accept(line, field_or_null(line, service->reference_field), NULL, result);
    if (!field_or_null(line, service->code_field) && http_is_success(reply))
        return gateway_reject(line, NULL, NULL, NULL, result);
    const char *seconds = field_or_null(line, service->retry_seconds_field);
    if (seconds && !reply->retry_after)
        reply->retry_after = (millis)CLAMP(g_ascii_strtod(seconds, NULL) * SECOND, 0, (double)DAY);

    g_autofree char *words = words_of(line, service);
    struct meaning meaning = meaning_of(service, reply->status, words);
    bool blames_own_secret = meaning.outcome == OUTCOME_CHANNEL_FAULT &&
                             g_strcmp0(meaning.key, "secret") == 0 &&
                             post->secret != channel->password;
    /* The channel's only room is the operator's to mend, and messages wait for that. Of many rooms,
     * one that is throttled or has a wrong secret holds up no other. */
    if (!channel->to_column && meaning.outcome == OUTCOME_REFUSED)
        meaning = (struct meaning){.outcome = OUTCOME_CHANNEL_FAULT,
                                   .key = meaning.key ? meaning.key : "url"};
    else if (channel->to_column && (reply->status == TOO_MANY_REQUESTS || blames_own_secret))
        meaning.outcome = OUTCOME_TEMPORARY;
    return gateway_report(line, &meaning, words, result);
}

static enum outcome post_json(struct gateway_line *line, struct chat_post *post, bool is_customers,
                              struct deadline deadline, struct send_result *result)
{
    const struct chat_service *service = chat_service_of(line->gateway->channel);
    json_t *json = service->write(post);
    if (!json)
        return result_set(result, OUTCOME_REFUSED, NULL, "the URL %s", service->lacking);
    char *body = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    if (post->query->len)
        g_string_append_printf(post->url, "?%s", post->query->str);
    struct http_request request = {
        .method = "POST",
        .url = post->url->str,
        .headers = &post->header,
        .header_count = post->header.value ? 1 : 0,
        .content_type = HTTP_JSON,
        .body = body,
        .guard = is_customers ? &line->gateway->channel->allow_networks : NULL,
        .secret = post->hidden,
    };
    enum outcome outcome = gateway_call(line, &request, deadline, result);
    free(body);
    return outcome == OUTCOME_ACCEPTED ? judge(line, post, result) : outcome;
}

static enum outcome send_chat(void *opened, const struct message *message, struct deadline deadline,
                              struct send_result *result)
{
    struct gateway_line *line = opened;
    const struct channel *channel = line->gateway->channel;
    bool is_customers = message->to && address_is_url(message->to);
    const char *url = is_customers ? message->to : channel->url;
    if (!url)
        return result_set(result, OUTCOME_TEMPORARY, "url",
                          "the address is no URL, and the channel has no url to send it to");
    const char *secret;
    if (!gateway_row_secret(line, message, &secret, result))
        return OUTCOME_TEMPORARY;
    if (!secret && !is_customers)
        secret = channel->password;

    /* Chat is not billed by length, and the start of an alert is better than none. */
    g_autofree char *text = text_shorten(message->text, channel->descriptor->limit);
    g_autofree char *title =
        message->subject
            ? text_shorten(message->subject, (struct text_limit){.bytes = MOST_TITLE_BYTES})
            : NULL;
    g_auto(ChatPost) post = chat_post_to(url);
    post.name = is_customers ? NULL : message->to;
    post.text = text;
    post.title = title;
    post.secret = post.hidden = secret;
    return post_json(line, &post, is_customers, deadline, result);
}

/* Whoever knows a chat's URL can write there, so all of its path is a secret. */
static bool show(void *gateway, const struct message *message, struct outgoing *outgoing,
                 struct send_result *result)
{
    if (!gateway_show(gateway, message, outgoing, result))
        return false;
    g_autofree char *url = g_strdelimit(outgoing->url, ADDRESS_SEPARATOR, ';');
    outgoing->url = address_mask(url);
    return true;
}

const struct driver chat_driver = {
    .create = create,
    .destroy = gateway_destroy,
    .open = gateway_open,
    .close = gateway_close,
    .send = send_chat,
    .show = show,
    .check = gateway_check,
};

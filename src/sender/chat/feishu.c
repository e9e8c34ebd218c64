/* The custom bots of Feishu and Lark, whose text may hold <at> tags. */
#include "chat.h"

#include <inttypes.h>

static json_t *write_body(struct chat_post *post)
{
    json_t *body = json_pack("{ss s{ss}}", "msg_type", "text", "content", "text", post->text);
    if (post->secret) {
        /* The time and the secret are the key, and nothing is signed. */
        const char *time = chat_format(post, "%" PRId64, clock_wall() / SECOND);
        post->hidden = chat_sign(post, chat_format(post, "%s\n%s", time, post->secret), "");
        json_object_update_new(body, json_pack("{ss ss}", "timestamp", time, "sign", post->hidden));
    }
    return body;
}

static const struct meaning errors[] = {
    {"19001 *", OUTCOME_REFUSED, NULL}, /* no such token */
    {"19007 *", OUTCOME_REFUSED, NULL}, /* the bot is switched off */
    {"19021 *", OUTCOME_CHANNEL_FAULT, "secret"},
    {"19022 *", OUTCOME_CHANNEL_FAULT, NULL},     /* our address is not allowed */
    {"19024 *", OUTCOME_UNCLEAR_TEMPORARY, NULL}, /* the text lacks the bot's keyword */
    {"11232 *", OUTCOME_CHANNEL_FAULT, "rate"},
    {"9499 too many*", OUTCOME_CHANNEL_FAULT, "rate"}, /* 9499 is also a malformed body */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .takes_secret = true,
    .rate = {100, MINUTE},
    .success_field = "code",
    .success_value = "0",
    .code_field = "code",
    .words_field = "msg",
    .errors = errors,
};

CHAT_TYPE(feishu, service, .escape = ESCAPE_TAGS,
          .limit = {.json_bytes = 16000} /* of 20 KB for the whole request */);

/* DingTalk's custom robots. Text mentions nobody unless `at` says so. */
#include "chat.h"

#include <inttypes.h>

static json_t *write_body(struct chat_post *post)
{
    if (post->secret) {
        const char *time = chat_format(post, "%" PRId64, clock_wall());
        const char *signed_text = chat_format(post, "%s\n%s", time, post->secret);
        form_add(post->query, "timestamp", time);
        form_add(post->query, "sign", chat_sign(post, post->secret, signed_text));
    }
    return json_pack("{ss s{ss} s{sb}}", "msgtype", "text", "text", "content", post->text, "at",
                     "isAtAll", false);
}

static const struct meaning errors[] = {
    {"310000 *", OUTCOME_CHANNEL_FAULT, "secret"}, /* the signature, a keyword or our address */
    {"30000[15] *", OUTCOME_REFUSED, NULL},        /* no such token */
    {"130101 *", OUTCOME_CHANNEL_FAULT, "rate"},
    {"410100 *", OUTCOME_CHANNEL_FAULT, "rate"},
    {"-1 *", OUTCOME_UNCLEAR_TEMPORARY, NULL}, /* busy */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .takes_secret = true,
    .rate = {20, MINUTE},
    .success_field = "errcode",
    .success_value = "0",
    .code_field = "errcode",
    .words_field = "errmsg",
    .errors = errors,
};

CHAT_TYPE(dingtalk, service, .escape = ESCAPE_NONE, .limit = {.bytes = 20000});

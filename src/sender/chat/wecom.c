/* WeCom's group robots, whose text may hold <@user> and <a> tags. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    return json_pack("{ss s{ss}}", "msgtype", "text", "text", "content", post->text);
}

static const struct meaning errors[] = {
    {"93000 *", OUTCOME_REFUSED, NULL}, /* no such key */
    {"45009 *", OUTCOME_CHANNEL_FAULT, "rate"},
    {"-1 *", OUTCOME_UNCLEAR_TEMPORARY, NULL}, /* busy */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .rate = {20, MINUTE},
    .success_field = "errcode",
    .success_value = "0",
    .code_field = "errcode",
    .words_field = "errmsg",
    .errors = errors,
};

CHAT_TYPE(wecom, service, .escape = ESCAPE_TAGS, .limit = {.bytes = 2048});

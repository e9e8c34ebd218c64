/* Discord's webhooks. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    /* Without it, a message that Discord fails to save gets no error. */
    chat_take_parameter(post, "wait");
    form_add(post->query, "wait", "true");
    return json_pack("{ss s{s[]}}", "content", post->text, "allowed_mentions", "parse");
}

static const struct meaning errors[] = {
    {"40[14] *", OUTCOME_REFUSED, NULL}, /* a wrong token, or a deleted webhook */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .rate = {30, MINUTE},
    .words_field = "message",
    .reference_field = "id",
    .retry_seconds_field = "retry_after",
    .errors = errors,
};

CHAT_TYPE(discord, service, .escape = ESCAPE_MARKDOWN, .limit = {.utf16_units = 2000});

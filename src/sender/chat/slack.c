/* Slack's incoming webhooks. Slack has no escape for * and _, so that formatting is off. Mentions
 * and links are written in angle brackets, which the template's own text may still use. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    return json_pack("{ss sb}", "text", post->text, "mrkdwn", false);
}

static const struct meaning errors[] = {
    {"403 *", OUTCOME_REFUSED, NULL},
    {"404 *", OUTCOME_REFUSED, NULL},
    {"410 *", OUTCOME_REFUSED, NULL}, /* archived */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .rate = {1, SECOND},
    .errors = errors,
};

CHAT_TYPE(slack, service, .escape = ESCAPE_ENTITIES, .limit = {.utf16_units = 40000});

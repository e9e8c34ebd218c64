/* A Teams workflow that posts an Adaptive Card. Its 202 says only that the flow has started. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    /* A card's Markdown joins single lines. */
    g_autoptr(GString) text = g_string_new(post->text);
    g_string_replace(text, "\n\n", "\n", 0);
    g_string_replace(text, "\n", "\n\n", 0);
    json_t *card =
        json_pack("{ss ss ss s[{ss ss sb}]}", "$schema",
                  "http://adaptivecards.io/schemas/adaptive-card.json", "type", "AdaptiveCard",
                  "version", "1.4", "body", "type", "TextBlock", "text", text->str, "wrap", true);
    return json_pack("{ss s[{ss so}]}", "type", "message", "attachments", "contentType",
                     "application/vnd.microsoft.card.adaptive", "content", card);
}

static const struct meaning errors[] = {
    {"40[14] *", OUTCOME_REFUSED, NULL}, /* a wrong sig in the URL, or a deleted flow */
    {"WorkflowTriggerIsNotEnabled *", OUTCOME_REFUSED, NULL}, /* switched off, or deleted */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .rate = {1, SECOND},
    .code_field = "error.code",
    .words_field = "error.message",
    .errors = errors,
};

CHAT_TYPE(teams, service, .escape = ESCAPE_MARKDOWN,
          .limit = {.json_bytes = 20000} /* of about 28 KB for the whole request */);

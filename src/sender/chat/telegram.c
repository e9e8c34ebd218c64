/* Telegram's Bot API. Without a parse_mode, all text is plain. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    const char *in_url = chat_take_parameter(post, "chat_id");
    const char *chat = post->name ? post->name : in_url;
    /* The server reads the rest of the query too, such as a forum's message_thread_id. */
    chat_end_path_with(post, "/sendMessage");
    return chat ? json_pack("{ss ss}", "chat_id", chat, "text", post->text) : NULL;
}

static const struct meaning errors[] = {
    {"400 *chat not found*", OUTCOME_REFUSED, NULL},
    {"400 *upgraded to a supergroup*", OUTCOME_REFUSED, NULL},
    {"400 *thread not found*", OUTCOME_REFUSED, NULL},
    {"403 *", OUTCOME_REFUSED, NULL},           /* blocked, or removed from the group */
    {"40[14] *", OUTCOME_CHANNEL_FAULT, "url"}, /* the bot's token */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .lacking = "names no chat; set to, or end it in ?chat_id=ID",
    .rate = {20, MINUTE},
    .overall_rate = {30, SECOND},
    .success_field = "ok",
    .success_value = "true",
    .code_field = "error_code",
    .words_field = "description",
    .reference_field = "result.message_id",
    .retry_seconds_field = "parameters.retry_after",
    .new_name_field = "parameters.migrate_to_chat_id",
    .errors = errors,
};

CHAT_TYPE(telegram, service, .takes_names = true, .limit = {.utf16_units = 4096});

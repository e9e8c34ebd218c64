/* Bark. The device's key is the address, the secret, or the last step of the URL. */
#include "chat.h"

static json_t *write_body(struct chat_post *post)
{
    const char *key = post->name ? post->name : post->secret;
    if (!key)
        key = chat_take_last_step(post);
    if (!key || g_str_equal(key, "push"))
        return NULL;
    post->hidden = key;
    chat_end_path_with(post, "/push");
    return json_pack("{ss ss* ss}", "device_key", key, "title", post->title, "body", post->text);
}

static const struct meaning errors[] = {
    {"400 *device*", OUTCOME_REFUSED, NULL},
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .lacking = "names no device; write one such as https://api.day.app/KEY",
    .takes_secret = true,
    .success_field = "code",
    .success_value = "200",
    .code_field = "code",
    .words_field = "message",
    .errors = errors,
};

CHAT_TYPE(bark, service, .takes_names = true,
          .limit = {.json_bytes = 3000} /* of the 4 KB that Apple takes */);

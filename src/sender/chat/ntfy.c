/* ntfy takes JSON only at the server's root, so the topic moves from the URL to the body. */
#include "chat.h"

#include <string.h>

#define SHORTEST_HIDDEN_TOPIC 8

static json_t *write_body(struct chat_post *post)
{
    const char *topic = post->name ? post->name : chat_take_last_step(post);
    if (!topic)
        return NULL;
    chat_end_path_with(post, "/");
    if (post->secret)
        post->header =
            (struct http_header){"Authorization", chat_format(post, "Bearer %s", post->secret)};
    /* Without a token the topic is the password. To mask a short one would mask plain words. */
    if (!post->secret && strlen(topic) >= SHORTEST_HIDDEN_TOPIC)
        post->hidden = topic;
    return json_pack("{ss ss ss*}", "topic", topic, "message", post->text, "title", post->title);
}

static const struct meaning errors[] = {
    {"401 *", OUTCOME_CHANNEL_FAULT, "secret"},
    {"403 *", OUTCOME_REFUSED, "secret"},   /* this topic is closed to us */
    {"400 *topic*", OUTCOME_REFUSED, NULL}, /* no topic can have this name */
    {0},
};

static const struct chat_service service = {
    .write = write_body,
    .lacking = "names no topic; write one such as https://ntfy.sh/TOPIC",
    .takes_secret = true,
    .rate = {12, MINUTE},
    .words_field = "error",
    .reference_field = "id",
    .errors = errors,
};

/* The server makes an attachment of 4,096 bytes, and reads 8,192 of JSON. */
CHAT_TYPE(ntfy, service, .takes_names = true, .limit = {.bytes = 4095, .json_bytes = 6000});

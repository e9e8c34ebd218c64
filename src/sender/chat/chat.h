/* Chat and push services. Each is a small description, in a file of its own, for one driver that
 * posts JSON. */
#pragma once

#include "../http/gateway.h"

#include <jansson.h>

/* One message on its way. A service's `write` may change all of it. */
struct chat_post {
    GString *url;       /* up to its query */
    GString *query;     /* without the ? */
    const char *name;   /* the chat, topic or device that `to` gave; NULL if the URL says it all */
    const char *text;   /* within the service's limit */
    const char *title;  /* or NULL */
    const char *secret; /* the channel's or the customer's; or NULL */
    const char *hidden; /* what must not show in a preview or a reply; at first `secret` */
    struct http_header header; /* one more, if it has a value */
    GStringChunk *strings;     /* for whatever `write` makes */
};

struct chat_service {
    /* The request's body; NULL if neither the URL nor `name` says where it goes. */
    json_t *(*write)(struct chat_post *post);
    const char *lacking; /* what to tell the operator then */
    bool takes_secret;

    struct rate rate;         /* for one room; the default of `rate` */
    struct rate overall_rate; /* the default where `to` is a column */

    /* Paths in the reply, or NULL. Without `success_field`, the status decides. */
    const char *success_field, *success_value;
    const char *code_field, *words_field, *reference_field, *retry_seconds_field;
    const char *new_name_field; /* what a room that has moved is called now */
    /* Matched against "CODE WORDS", and then "STATUS WORDS". OUTCOME_REFUSED means that
     * the room is gone or closed to us. */
    const struct meaning *errors;
};

static inline const struct chat_service *chat_service_of(const struct channel *channel)
{
    return channel->descriptor->details;
}

/* Starts a post to `url`, which is an http or https one. */
struct chat_post chat_post_to(const char *url);
void chat_post_clear(struct chat_post *post);
typedef struct chat_post ChatPost;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChatPost, chat_post_clear)

/* For `write`. Results belong to the post. */

const char *chat_format(struct chat_post *post, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends the URL's path in `step`, such as "/message", unless it does already. */
void chat_end_path_with(struct chat_post *post, const char *step);
/* Removes the last step of the URL's path, and returns it; NULL if there is none. */
const char *chat_take_last_step(struct chat_post *post);
/* Removes a parameter from the query, and returns its decoded value; NULL if there is none. */
const char *chat_take_parameter(struct chat_post *post, const char *name);
/* The base64 of an HMAC-SHA256. */
const char *chat_sign(struct chat_post *post, const char *key, const char *text);

extern const struct driver chat_driver;
extern const struct key chat_keys[];
void chat_complete(struct channel *channel, const struct section *section);

/* Defines TYPE_type. The other arguments are further members of it. */
#define CHAT_TYPE(type, service, ...)                                                              \
    const struct channel_type type##_type = {.name = #type,                                        \
                                             .medium = MEDIUM_CHAT,                                \
                                             .keys = chat_keys,                                    \
                                             .complete = chat_complete,                            \
                                             .driver = &chat_driver,                               \
                                             .details = &(service),                                \
                                             __VA_ARGS__}

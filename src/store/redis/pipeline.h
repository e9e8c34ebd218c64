/* Commands that travel together, and their replies. One thread at a time. */
#pragma once

#include "stream.h"

#include <hiredis.h>

/* All the replies of one round trip together. */
#define PIPELINE_REPLIES_MAX_BYTES ((size_t)16 << 20)
/* How long shutdown waits for a reply that matters. */
#define PIPELINE_GRACE ((millis)250)

struct pipeline {
    GPtrArray *commands; /* each an array of words */
    GPtrArray *replies;
    bool needs_grace; /* set by the caller: once sent, it is worth PIPELINE_GRACE at shutdown */

    /* How far the last exchange got: */
    bool was_sent;
    const char *refusal; /* the first error reply, or NULL */
};

struct pipeline *pipeline_new(void);
void pipeline_free(struct pipeline *pipeline);
DEFINE_OWNED(pipeline)

/* Starts a command with copies of these words. */
void pipeline_command(struct pipeline *pipeline, const char *name, ...) G_GNUC_NULL_TERMINATED;
/* Adds a word to the last command, and takes it over. */
void pipeline_take_word(struct pipeline *pipeline, char *word);
void pipeline_add_number(struct pipeline *pipeline, int64_t number);

/* One round trip. Fails on an error reply too. */
bool pipeline_exchange(struct pipeline *pipeline, struct stream *stream, struct deadline deadline,
                       GError **error);
/* Whether every command has its reply, so that the stream could carry more. */
bool pipeline_is_answered(const struct pipeline *pipeline);
/* Whether the first error reply has this code, such as "OOM". */
bool pipeline_was_refused(const struct pipeline *pipeline, const char *code);

/* After an exchange that succeeded. Borrowed from the pipeline. */
const redisReply *pipeline_reply(const struct pipeline *pipeline, size_t command);
/* The string at `index`; NULL if `array` is no array or holds none there. */
const char *reply_string_at(const redisReply *array, size_t index);

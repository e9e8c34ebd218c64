#include "pipeline.h"

#include <inttypes.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReader, redisReaderFree)

static void free_words(void *words)
{
    g_ptr_array_unref(words);
}

struct pipeline *pipeline_new(void)
{
    struct pipeline *pipeline = g_new0(struct pipeline, 1);
    pipeline->commands = g_ptr_array_new_with_free_func(free_words);
    pipeline->replies = g_ptr_array_new_with_free_func(freeReplyObject);
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    g_ptr_array_unref(pipeline->commands);
    g_ptr_array_unref(pipeline->replies);
    g_free(pipeline);
}

void pipeline_command(struct pipeline *pipeline, const char *name, ...)
{
    g_ptr_array_add(pipeline->commands, g_ptr_array_new_with_free_func(g_free));
    va_list words;
    va_start(words, name);
    for (const char *word = name; word; word = va_arg(words, const char *))
        pipeline_take_word(pipeline, g_strdup(word));
    va_end(words);
}

void pipeline_take_word(struct pipeline *pipeline, char *word)
{
    g_ptr_array_add(g_ptr_array_index(pipeline->commands, pipeline->commands->len - 1), word);
}

void pipeline_add_number(struct pipeline *pipeline, int64_t number)
{
    pipeline_take_word(pipeline, g_strdup_printf("%" PRId64, number));
}

static bool send_commands(const struct pipeline *pipeline, struct stream *stream,
                          struct deadline deadline, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (unsigned i = 0; i < pipeline->commands->len; i++) {
        const GPtrArray *words = g_ptr_array_index(pipeline->commands, i);
        char *command = NULL;
        gssize length =
            redisFormatCommandArgv(&command, (int)words->len, (void *)words->pdata, NULL);
        if (length < 0)
            return error_set(error, ERROR_UNREACHABLE, "out of memory");
        g_string_append_len(bytes, command, length);
        redisFreeCommand(command);
    }
    return stream_write(stream, bytes->str, bytes->len, deadline, error);
}

static size_t read_with_grace(const struct pipeline *pipeline, struct stream *stream, char *buffer,
                              size_t size, struct deadline *deadline, GError **error)
{
    size_t length = stream_read(stream, buffer, size, *deadline, error);
    if (length > 0 || !pipeline->needs_grace || (*error)->code != ERROR_STOPPED)
        return length;
    *deadline = deadline_after(PIPELINE_GRACE, NULL);
    length = stream_read(stream, buffer, size, *deadline, NULL);
    if (length > 0)
        g_clear_error(error);
    return length;
}

static void keep_reply(struct pipeline *pipeline, redisReply *reply)
{
    g_ptr_array_add(pipeline->replies, reply);
    if (reply->type != REDIS_REPLY_ERROR || pipeline->refusal)
        return;
    /* An unknown command comes back with its arguments, which may be a password, and an error in
     * a script with the script's hash. */
    static const char *const tails[] = {", with args beginning with", " script: "};
    for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
        char *tail = strstr(reply->str, tails[i]);
        if (tail)
            *tail = '\0';
    }
    pipeline->refusal = reply->str;
}

/* `error` is not NULL. */
static bool receive_replies(struct pipeline *pipeline, struct stream *stream,
                            struct deadline deadline, GError **error)
{
    g_autoptr(redisReader) reader = redisReaderCreate();
    size_t total = 0;
    while (!pipeline_is_answered(pipeline)) {
        void *reply = NULL;
        if (redisReaderGetReply(reader, &reply) != REDIS_OK)
            return error_set(error, ERROR_UNREACHABLE, "not a Redis reply: %s", reader->errstr);
        if (reply) {
            keep_reply(pipeline, reply);
            continue;
        }
        char buffer[16384];
        size_t length = read_with_grace(pipeline, stream, buffer, sizeof buffer, &deadline, error);
        if (length == 0)
            return false;
        total += length;
        if (total > PIPELINE_REPLIES_MAX_BYTES)
            return error_set(error, ERROR_UNREACHABLE, "the reply is over %zu MiB",
                             PIPELINE_REPLIES_MAX_BYTES >> 20);
        redisReaderFeed(reader, buffer, length);
    }
    return true;
}

bool pipeline_exchange(struct pipeline *pipeline, struct stream *stream, struct deadline deadline,
                       GError **error)
{
    g_ptr_array_set_size(pipeline->replies, 0);
    pipeline->refusal = NULL;
    pipeline->was_sent = send_commands(pipeline, stream, deadline, error);
    if (!pipeline->was_sent)
        return false;
    g_autoptr(GError) failure = NULL;
    bool received = receive_replies(pipeline, stream, deadline, &failure);
    /* A server that refuses and hangs up has told the better reason. */
    if (pipeline->refusal)
        return error_set(error, ERROR_UNREACHABLE, "%s", pipeline->refusal);
    if (!received)
        g_propagate_error(error, g_steal_pointer(&failure));
    return received;
}

bool pipeline_is_answered(const struct pipeline *pipeline)
{
    return pipeline->replies->len == pipeline->commands->len;
}

bool pipeline_was_refused(const struct pipeline *pipeline, const char *code)
{
    return pipeline->refusal && g_str_has_prefix(pipeline->refusal, code);
}

const redisReply *pipeline_reply(const struct pipeline *pipeline, size_t command)
{
    return g_ptr_array_index(pipeline->replies, command);
}

const char *reply_string_at(const redisReply *array, size_t index)
{
    bool is_there = array->type == REDIS_REPLY_ARRAY && index < array->elements;
    return is_there && array->element[index]->type == REDIS_REPLY_STRING
               ? array->element[index]->str
               : NULL;
}

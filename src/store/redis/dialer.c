#include "dialer.h"

#include "pipeline.h"

#include <string.h>

#define LEAST_VERSION "6.2" /* for LMOVE and BLMOVE */
#define SENTINEL_TIMEOUT SECOND

void dialer_clear(struct dialer *dialer)
{
    g_clear_pointer(&dialer->tls, SSL_CTX_free);
}

static void add_login(struct pipeline *pipeline, const struct redis_settings *settings)
{
    if (settings->user)
        pipeline_command(pipeline, "AUTH", settings->user,
                         settings->password ? settings->password : "", NULL);
    else if (settings->password)
        pipeline_command(pipeline, "AUTH", settings->password, NULL);
}

static bool log_in(const struct redis_settings *settings, struct stream *stream,
                   struct deadline deadline, GError **error)
{
    OWNED(pipeline) pipeline = pipeline_new();
    add_login(pipeline, settings);
    if (settings->database) {
        pipeline_command(pipeline, "SELECT", NULL);
        pipeline_add_number(pipeline, settings->database);
    }
    /* The kernel accepts connections even for a frozen server. */
    pipeline_command(pipeline, "PING", NULL);
    return pipeline_exchange(pipeline, stream, deadline, error);
}

static const char *hello_field(const redisReply *hello, const char *name)
{
    for (size_t i = 0; i < hello->elements; i += 2)
        if (g_strcmp0(reply_string_at(hello, i), name) == 0 && reply_string_at(hello, i + 1))
            return reply_string_at(hello, i + 1);
    return "unknown";
}

bool dialer_vet(struct stream *stream, struct deadline deadline, GError **error)
{
    /* Unlike ROLE and INFO, HELLO is open to every ACL user. */
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "HELLO", "2", NULL);
    if (!pipeline_exchange(pipeline, stream, deadline, error))
        return false;
    const redisReply *hello = pipeline_reply(pipeline, 0);
    const char *version = hello_field(hello, "version");
    const char *mode = hello_field(hello, "mode");
    if (strverscmp(version, LEAST_VERSION) < 0)
        return error_set(error, ERROR_INVALID, "the server is version %s; alertd needs %s or later",
                         version, LEAST_VERSION);
    if (g_str_equal(mode, "sentinel"))
        return error_set(error, ERROR_INVALID, "the server is a Sentinel; list it in sentinels");
    if (g_str_equal(mode, "cluster"))
        return error_set(error, ERROR_INVALID, "the server is in a cluster; use one that is not");
    if (!g_str_equal(hello_field(hello, "role"), "master"))
        return error_set(error, ERROR_UNREACHABLE, "the server is a replica, not the master");
    return true;
}

static void name_endpoint(const struct endpoint *endpoint, GError **error)
{
    bool is_ipv6 = strchr(endpoint->host, ':');
    g_prefix_error(error, "%s%s%s:%u: ", is_ipv6 ? "[" : "", endpoint->host, is_ipv6 ? "]" : "",
                   endpoint->port);
}

static struct stream *connect_server(const struct dialer *dialer, const struct endpoint *server,
                                     struct deadline deadline, GError **error)
{
    OWNED(stream) stream = stream_connect(server, dialer->tls, deadline, error);
    if (stream && log_in(dialer->settings, stream, deadline, error) &&
        (!dialer->settings->sentinel_count || dialer_vet(stream, deadline, error)))
        return g_steal_pointer(&stream);
    name_endpoint(server, error);
    return NULL;
}

static struct stream *connect_socket(const struct redis_settings *settings,
                                     struct deadline deadline, GError **error)
{
    OWNED(stream) stream = stream_connect_unix(settings->socket_path, deadline, error);
    if (stream && log_in(settings, stream, deadline, error))
        return g_steal_pointer(&stream);
    g_prefix_error(error, "%s: ", settings->socket_path);
    return NULL;
}

/* The pipeline's last reply is the answer. A Sentinel gets the server's login only if it asks. */
static struct pipeline *ask_sentinel(const struct redis_settings *settings, struct stream *stream,
                                     struct deadline deadline, GError **error)
{
    for (bool with_login = false;; with_login = true) {
        OWNED(pipeline) pipeline = pipeline_new();
        if (with_login)
            add_login(pipeline, settings);
        pipeline_command(pipeline, "SENTINEL", "get-master-addr-by-name", settings->master, NULL);
        if (pipeline_exchange(pipeline, stream, deadline, error))
            return g_steal_pointer(&pipeline);
        if (with_login || !pipeline_was_refused(pipeline, "NOAUTH"))
            return NULL;
        g_clear_error(error);
    }
}

static struct stream *connect_through(const struct dialer *dialer, const struct endpoint *sentinel,
                                      struct deadline deadline, GError **error)
{
    struct deadline soon = {MIN(deadline.at, clock_now() + SENTINEL_TIMEOUT), deadline.stop};
    OWNED(stream) stream = stream_connect(sentinel, dialer->tls, soon, error);
    OWNED(pipeline) asked = stream ? ask_sentinel(dialer->settings, stream, soon, error) : NULL;
    if (asked) {
        const redisReply *answer = pipeline_reply(asked, asked->replies->len - 1);
        const char *host = reply_string_at(answer, 0);
        const char *port_text = reply_string_at(answer, 1);
        guint64 port = 0;
        if (host && port_text && g_ascii_string_to_unsigned(port_text, 10, 1, 65535, &port, NULL))
            return connect_server(dialer, &(struct endpoint){host, (unsigned)port}, deadline,
                                  error);
        error_set(error, ERROR_UNREACHABLE, "no master is called %s", dialer->settings->master);
    }
    name_endpoint(sentinel, error);
    g_prefix_error(error, "sentinel ");
    return NULL;
}

static struct stream *connect_master(struct dialer *dialer, struct deadline deadline,
                                     GError **error)
{
    const struct redis_settings *settings = dialer->settings;
    for (size_t left = settings->sentinel_count - 1;; left--) {
        struct stream *stream =
            connect_through(dialer, &settings->sentinels[dialer->sentinel], deadline, error);
        if (stream)
            return stream;
        dialer->sentinel = (dialer->sentinel + 1) % settings->sentinel_count;
        if (left == 0 || clock_now() >= deadline.at)
            return NULL;
        g_clear_error(error);
    }
}

struct stream *dialer_connect(struct dialer *dialer, struct deadline deadline, GError **error)
{
    const struct redis_settings *settings = dialer->settings;
    if (settings->tls && !dialer->tls) {
        dialer->tls = stream_tls_context(settings->ca_file, error);
        if (!dialer->tls)
            return NULL;
    }
    if (settings->sentinel_count)
        return connect_master(dialer, deadline, error);
    if (settings->socket_path)
        return connect_socket(settings, deadline, error);
    return connect_server(dialer, &settings->server, deadline, error);
}

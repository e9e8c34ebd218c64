#include "stream.h"

#include "lookup.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct stream {
    int fd;
    SSL *tls;
};

/* For errno 0, the peer closed the connection. */
static bool fail_with_errno(int number, GError **error)
{
    const char *cause = number ? g_strerror(number) : "the server closed the connection";
    return error_set(error, ERROR_UNREACHABLE, "%c%s", g_ascii_tolower(*cause), cause + 1);
}

static const char *tls_failure(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? g_strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    /* The queue is the thread's, and other users of OpenSSL expect it empty. */
    ERR_clear_error();
    return reason ? reason : "unknown error";
}

SSL_CTX *stream_tls_context(const char *ca_file, GError **error)
{
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !(ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                              : SSL_CTX_set_default_verify_paths(context))) {
        error_set(error, ERROR_INVALID, "cannot load %s: %s",
                  ca_file ? ca_file : "the system's certificates", tls_failure());
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* Replies carry their own length, so a cut one is noticed without TLS's help. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return context;
}

/* After a call that made no progress and returned `result`: waits until it is worth repeating. */
static bool await_retry(const struct stream *stream, ssize_t result, short events,
                        struct deadline deadline, GError **error)
{
    int number = result < 0 ? errno : 0;
    if (!stream->tls)
        return number == EAGAIN ? deadline_wait(deadline, stream->fd, events, error)
                                : fail_with_errno(number, error);

    int state = SSL_get_error(stream->tls, (int)result);
    if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE)
        return deadline_wait(deadline, stream->fd, state == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT,
                             error);
    if (state != SSL_ERROR_SSL)
        return fail_with_errno(state == SSL_ERROR_SYSCALL ? number : 0, error);
    const char *reason = tls_failure();
    long verdict = SSL_get_verify_result(stream->tls);
    if (verdict != X509_V_OK)
        return error_set(error, ERROR_UNREACHABLE, "certificate refused: %s",
                         X509_verify_cert_error_string(verdict));
    return error_set(error, ERROR_UNREACHABLE, "%s", reason);
}

static bool start_tls(struct stream *stream, SSL_CTX *context, const char *host,
                      struct deadline deadline, GError **error)
{
    ERR_clear_error();
    stream->tls = SSL_new(context);
    g_autofree char *name = g_strdup(host); /* OpenSSL's macro casts const away */
    /* SSL_set1_host() takes an IP address too, which SNI must not carry. */
    if (!stream->tls || !SSL_set_fd(stream->tls, stream->fd) || !SSL_set1_host(stream->tls, name) ||
        !(g_hostname_is_ip_address(name) || SSL_set_tlsext_host_name(stream->tls, name)))
        return error_set(error, ERROR_INVALID, "%s", tls_failure());
    int result;
    while ((result = SSL_connect(stream->tls)) != 1)
        if (!await_retry(stream, result, 0, deadline, error))
            return false;
    return true;
}

static struct stream *open_socket(const struct sockaddr *address, socklen_t length,
                                  struct deadline deadline, GError **error)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int failure = stream->fd < 0 || connect(stream->fd, address, length) < 0 ? errno : 0;
    if (failure == EINPROGRESS && deadline_wait(deadline, stream->fd, POLLOUT, error))
        getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (!failure)
        return stream;
    if (failure != EINPROGRESS)
        fail_with_errno(failure, error);
    stream_free(stream);
    return NULL;
}

static struct stream *open_any(const struct addrinfo *addresses, struct deadline deadline,
                               GError **error)
{
    for (; addresses->ai_next; addresses = addresses->ai_next) {
        /* An address that swallows packets must leave time for the next. */
        struct deadline half = deadline_after((deadline.at - clock_now()) / 2, deadline.stop);
        struct stream *stream = open_socket(addresses->ai_addr, addresses->ai_addrlen, half, NULL);
        if (stream)
            return stream;
    }
    return open_socket(addresses->ai_addr, addresses->ai_addrlen, deadline, error);
}

struct stream *stream_connect(const struct endpoint *endpoint, SSL_CTX *tls,
                              struct deadline deadline, GError **error)
{
    struct addrinfo *addresses = lookup_endpoint(endpoint, deadline, error);
    if (!addresses)
        return NULL;
    struct stream *stream = open_any(addresses, deadline, error);
    freeaddrinfo(addresses);
    if (!stream)
        return NULL;
    setsockopt(stream->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (tls && !start_tls(stream, tls, endpoint->host, deadline, error)) {
        g_prefix_error(error, "TLS handshake: ");
        stream_free(stream);
        return NULL;
    }
    return stream;
}

struct stream *stream_connect_unix(const char *path, struct deadline deadline, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        fail_with_errno(ENAMETOOLONG, error);
        return NULL;
    }
    return open_socket((struct sockaddr *)&address, sizeof address, deadline, error);
}

void stream_free(struct stream *stream)
{
    SSL_free(stream->tls);
    if (stream->fd >= 0)
        close(stream->fd);
    g_free(stream);
}

bool stream_write(struct stream *stream, const char *bytes, size_t length, struct deadline deadline,
                  GError **error)
{
    while (length > 0) {
        if (!deadline_check(deadline, error))
            return false;
        ERR_clear_error();
        ssize_t result = stream->tls ? SSL_write(stream->tls, bytes, (int)MIN(length, INT_MAX))
                                     : send(stream->fd, bytes, length, MSG_NOSIGNAL);
        if (result > 0) {
            bytes += result;
            length -= (size_t)result;
        } else if (!await_retry(stream, result, POLLOUT, deadline, error)) {
            return false;
        }
    }
    return true;
}

size_t stream_read(struct stream *stream, char *buffer, size_t size, struct deadline deadline,
                   GError **error)
{
    for (;;) {
        ERR_clear_error();
        ssize_t result = stream->tls ? SSL_read(stream->tls, buffer, (int)MIN(size, INT_MAX))
                                     : recv(stream->fd, buffer, size, 0);
        if (result > 0)
            return (size_t)result;
        if (!await_retry(stream, result, POLLIN, deadline, error))
            return 0;
    }
}

bool stream_is_quiet(const struct stream *stream)
{
    return poll(&(struct pollfd){.fd = stream->fd, .events = POLLIN}, 1, 0) == 0;
}

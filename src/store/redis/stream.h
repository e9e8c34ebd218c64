/* A non-blocking socket, with or without TLS. One thread at a time. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"

#include <openssl/ssl.h>

struct stream;

/* Trusts `ca_file`, or the system's authorities for NULL. Free it with SSL_CTX_free(). */
SSL_CTX *stream_tls_context(const char *ca_file, GError **error);

/* Tries each of the host's addresses. With `tls`, the certificate must be for that host. */
struct stream *stream_connect(const struct endpoint *endpoint, SSL_CTX *tls,
                              struct deadline deadline, GError **error);
struct stream *stream_connect_unix(const char *path, struct deadline deadline, GError **error);
void stream_free(struct stream *stream);
DEFINE_OWNED(stream)

/* On failure, the last byte has not left. */
bool stream_write(struct stream *stream, const char *bytes, size_t length, struct deadline deadline,
                  GError **error);
/* At least one byte, or 0 on failure, which the end of the stream is too. */
size_t stream_read(struct stream *stream, char *buffer, size_t size, struct deadline deadline,
                   GError **error);
/* Whether the peer has neither closed nor said anything. Does not wait. */
bool stream_is_quiet(const struct stream *stream);

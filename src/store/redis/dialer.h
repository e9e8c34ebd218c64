/* Finds the server, directly or through Sentinel, and logs in. One thread at a time. */
#pragma once

#include "stream.h"

/* Starts zeroed but for the settings, which it borrows. */
struct dialer {
    const struct redis_settings *settings;
    SSL_CTX *tls;
    size_t sentinel; /* the one to ask first */
};

void dialer_clear(struct dialer *dialer);

/* A stream that has just answered, in the configured database. */
struct stream *dialer_connect(struct dialer *dialer, struct deadline deadline, GError **error);

/* Fails unless the server is a master, outside a cluster and new enough. */
bool dialer_vet(struct stream *stream, struct deadline deadline, GError **error);

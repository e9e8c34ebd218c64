/* One HTTP port. A single thread reads all its requests and writes all its replies, and never
 * waits for a store: steps that might go to the lanes. Its functions are for the main thread. */
#pragma once

#include "hosting.h"

/* What a port offers. */
struct face {
    const char *name; /* the port's key in the config */
    unsigned most_connections;
    size_t most_head_bytes; /* the request line and the headers */
    bool logs_every_refusal;
    /* Runs before the body is read. Replies, or sets the first step and the body's limit. */
    exchange_step *admit;
};

struct listener;

/* Takes over `fd`, which listens, and serves it from now on. Borrows the rest. */
struct listener *listener_start(const struct face *face, int fd, struct hosting *hosting);
/* Closes the port, and ends once the requests in hand are answered. Returns at once. */
void listener_close(struct listener *listener);
bool listener_has_ended(const struct listener *listener);
/* Closes it and waits for the end. */
void listener_free(struct listener *listener);

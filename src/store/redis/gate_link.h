/* The gate's connection, which it can do without: after a failure it pauses rather than wait
 * again, and it tells the log. All links share one outage story. One thread at a time. */
#pragma once

#include "client.h"

enum access {
    ACCESS_READ,
    ACCESS_WRITE,
};

struct gate_link;

/* Borrows the settings and `stop`. */
struct gate_link *gate_link_new(const struct redis_settings *settings, const struct latch *stop);
void gate_link_free(struct gate_link *link);

/* False during a pause. A Redis that only refuses writes is still read. */
bool gate_link_is_ready(const struct gate_link *link, enum access access);
bool gate_link_run(struct gate_link *link, enum access access, struct pipeline *pipeline);

/* Ignores a pause, and leaves a failure to the caller. */
bool gate_link_insist(struct gate_link *link, struct pipeline *pipeline, GError **error);

/* What the gate and the event queue need of a connection, beyond alertd/store/redis.h. */
#pragma once

#include "alertd/store/redis.h"
#include "pipeline.h"

/* Gives a script `now`, in milliseconds by the server's clock. */
#define LUA_NOW                                                                                    \
    "local clock = redis.call('TIME')\n"                                                           \
    "local now = clock[1] * 1000 + math.floor(clock[2] / 1000)\n"

/* Connects if need be, and makes one round trip. Fails on an error reply too. */
bool redis_run(struct redis *redis, struct pipeline *pipeline, struct deadline deadline,
               GError **error);

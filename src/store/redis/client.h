/* What the gate and the event queue need of a connection, beyond alertd/store/redis.h. */
#pragma once

#include "alertd/store/redis.h"
#include "pipeline.h"

/* Connects if need be, and makes one round trip. Fails on an error reply too. */
bool redis_run(struct redis *redis, struct pipeline *pipeline, struct deadline deadline,
               GError **error);

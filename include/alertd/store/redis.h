/* A connection to Redis that opens when it is first needed, and again after any failure.
 * Never logs and never repeats a command. One thread at a time; borrows the settings. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"

struct redis;

struct redis *redis_new(const struct redis_settings *settings);
void redis_free(struct redis *redis);
DEFINE_OWNED(redis)

enum push_result {
    PUSH_DONE,
    PUSH_FAILED,  /* the list is as it was */
    PUSH_UNKNOWN, /* the command left and no answer came */
};

/* LPUSH. Sets `error` unless it is done. */
enum push_result redis_push(struct redis *redis, const char *list, const char *text,
                            struct deadline deadline, GError **error);

/* Logs in, and makes sure that the server is a master that alertd can work with.
 * Writes nothing. */
bool redis_check(const struct redis_settings *settings, struct deadline deadline, GError **error);

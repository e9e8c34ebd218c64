/* Where log lines go: stderr, a file or a syslog socket. One thread at a time. */
#pragma once

#include "alertd/base/log.h"

struct log_sink;

struct log_sink *log_sink_open(const char *destination, GError **error);
void log_sink_free(struct log_sink *sink);

/* False for syslog, where each line is a message with a level of its own. */
bool log_sink_takes_batches(const struct log_sink *sink);

enum sink_result {
    SINK_TAKEN,
    SINK_BUSY,   /* nothing was taken for a second: the reader is stuck */
    SINK_FAILED, /* nothing was taken: the disk is full or the reader has gone */
};

/* `text` is whole lines, at most LOG_LINE_MAX bytes. */
enum sink_result log_sink_write(struct log_sink *sink, enum log_level level, const char *text,
                                size_t length);

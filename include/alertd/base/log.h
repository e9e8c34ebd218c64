/* The log: one line a fact. One per process, safe on any thread. A caller never waits for the
 * destination: lines that it cannot take are dropped, counted and owned up to. */
#pragma once

#include "alertd/base/clock.h"
#include "alertd/base/error.h"

enum log_level {
    LEVEL_DEBUG,
    LEVEL_INFO,
    LEVEL_WARN,
    LEVEL_ERROR,
};

enum log_format {
    FORMAT_LOGFMT,
    FORMAT_JSON,
};

struct log_settings {
    const char *destination; /* "stderr", "syslog", or the path of a file or a syslog socket */
    enum log_format format;
    enum log_level level;
};

/* Opens or reopens the log, copying `settings`. On failure the old destination stays.
 * Until the first call, lines are discarded. One thread opens and closes. */
bool log_open(const struct log_settings *settings, GError **error);
/* Writes out what is buffered, for as long as the destination keeps taking it. */
void log_close(void);
bool log_wants(enum log_level level);

struct log_field {
    const char *name;
    const char *text; /* any bytes; a NULL text leaves the field out */
    int64_t number;
    bool is_number;
};

#define TEXT(key, value) ((struct log_field){.name = (key), .text = (value)})
#define NUMBER(key, value)                                                                         \
    ((struct log_field){.name = (key), .number = (int64_t)(value), .is_number = true})

/* LOG(LEVEL_INFO, "scan", TEXT("rule", name), NUMBER("due", due)); */
#define LOG(level, event, ...)                                                                     \
    log_write((level), (event), (const struct log_field[]){__VA_ARGS__, {0}})

/* `fields` is NULL, or ends at a field without a name. */
void log_write(enum log_level level, const char *event, const struct log_field *fields);

/* Appends `text` as UTF-8 that is safe to show on one line of a terminal: control characters,
 * line separators, direction overrides and bytes that are not UTF-8 become escapes. */
void log_append_printable(GString *out, const char *text);

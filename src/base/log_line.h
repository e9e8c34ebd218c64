/* The text of a log line. Pure. */
#pragma once

#include "alertd/base/log.h"

/* With its newline. A pipe takes this much in one piece, so the lines of two writers never mix. */
#define LOG_LINE_MAX 4096
/* As written, escapes included. A longer value is cut and ends in "...". */
#define LOG_VALUE_MAX 2048

/* One line of valid UTF-8, ending in a newline. The caller frees it. */
GString *log_line_format(enum log_format format, wall_time time, enum log_level level,
                         const char *event, const struct log_field *fields);

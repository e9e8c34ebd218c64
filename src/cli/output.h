/* Everything that a command prints goes through here, so that no text from the database, a
 * provider or the command line can give a terminal orders. */
#pragma once

#include "alertd/base/clock.h"

#include <glib.h>
#include <stdbool.h>

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARY,
    TONE_BAD,
    TONE_STRONG,
};

/* One line on standard output. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void say_in(enum tone tone, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, after a blank line unless it comes first. */
void say_heading(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Each line of `text`, behind `margin`. */
void say_lines(const char *margin, const char *text);

/* One line on standard error, after the program's name. Returns false. */
bool complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Each line of `text` on standard error, for those that begin with their FILE:LINE. */
void complain_lines(const char *text);

/* Shown until the next output, and only on a terminal. */
void show_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Formats text and makes it safe. The caller frees it. */
char *output_printable(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
/* For text that is safe already. Colours it only on a terminal. */
void output_write(enum tone tone, const char *text);
/* Whether a write has failed, which makes further work pointless. */
bool output_is_broken(void);
/* False, with a complaint, if some output was lost. */
bool output_finish(void);

/* In the reader's zone: 2026-01-05 09:00:00. */
struct time_text local_time(wall_time time);
/* "5m ago" or "in 47h59m". */
struct time_text relative_time(wall_time time, wall_time now);

/* "s", unless there is just one. */
const char *plural(int64_t count);
/* `text`, or else `otherwise` if it is NULL or empty. */
const char *text_or(const char *text, const char *otherwise);
/* Appends to an array that owns its text. */
void add_line(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

#include "output.h"

#include "alertd/base/log.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static const char *const colours[] = {
    [TONE_GOOD] = "\033[32m",
    [TONE_WARY] = "\033[33m",
    [TONE_BAD] = "\033[31m",
    [TONE_STRONG] = "\033[1m",
};

static bool has_written, shows_progress;
static int write_error;

char *output_printable(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    GString *safe = g_string_new(NULL);
    log_append_printable(safe, text);
    return g_string_free(safe, false);
}

static bool is_terminal(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void hide_progress(void)
{
    if (shows_progress)
        fputs(ERASE_LINE, stderr);
    shows_progress = false;
}

static void flush(void)
{
    if (fflush(stdout) == EOF)
        write_error = errno;
}

void output_write(enum tone tone, const char *text)
{
    hide_progress();
    has_written = true;
    bool is_coloured =
        tone != TONE_PLAIN && is_terminal(STDOUT_FILENO) && !*text_or(g_getenv("NO_COLOR"), "");
    if ((is_coloured ? printf("%s%s\033[m", colours[tone], text) : fputs(text, stdout)) < 0)
        write_error = errno;
}

static G_GNUC_PRINTF(2, 0) void write_line(enum tone tone, const char *format, va_list arguments)
{
    g_autofree char *line = output_printable(format, arguments);
    output_write(tone, g_strchomp(line));
    output_write(TONE_PLAIN, "\n");
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(TONE_PLAIN, format, arguments);
    va_end(arguments);
}

void say_in(enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(tone, format, arguments);
    va_end(arguments);
}

void say_heading(const char *format, ...)
{
    if (has_written)
        output_write(TONE_PLAIN, "\n");
    va_list arguments;
    va_start(arguments, format);
    write_line(TONE_STRONG, format, arguments);
    va_end(arguments);
}

void say_lines(const char *margin, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    for (char **line = lines; *line; line++)
        say("%s%s", margin, g_strchomp(*line));
}

/* What was said before stays before it, also where both streams go to one pipe. */
static void write_complaint(const char *prefix, const char *line)
{
    hide_progress();
    flush();
    fprintf(stderr, "%s%s\n", prefix, line);
}

bool complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = output_printable(format, arguments);
    va_end(arguments);
    write_complaint("alertd: ", line);
    return false;
}

void complain_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GString) safe = g_string_new(NULL);
        log_append_printable(safe, *line);
        write_complaint("", safe->str);
    }
}

void show_progress(const char *format, ...)
{
    if (!is_terminal(STDERR_FILENO) || !is_terminal(STDOUT_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = output_printable(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "%s", line);
    shows_progress = true;
}

bool output_is_broken(void)
{
    return write_error != 0;
}

bool output_finish(void)
{
    hide_progress();
    flush();
    /* A reader that has seen enough, such as head, needs no telling. */
    if (write_error && write_error != EPIPE)
        complain("cannot write the output: %s", g_strerror(write_error));
    return !write_error;
}

struct time_text local_time(wall_time time)
{
    struct time_text out = {0};
    time_t seconds = time / SECOND;
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(out.text, sizeof out.text, "%F %T", &local);
    return out;
}

struct time_text relative_time(wall_time time, wall_time now)
{
    millis length = ABS(time - now);
    if (length < SECOND)
        return (struct time_text){"now"};
    struct time_text out;
    g_snprintf(out.text, sizeof out.text, time > now ? "in %s" : "%s ago",
               clock_format_length(length).text);
    return out;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_or(const char *text, const char *otherwise)
{
    return text && *text ? text : otherwise;
}

void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

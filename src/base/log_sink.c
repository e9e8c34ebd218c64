#include "log_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#define SYSLOG_SOCKET "/dev/log"
#define PATIENCE SECOND

struct log_sink {
    int fd;
    char *syslog_path;  /* NULL for a stream of lines */
    GString *unwritten; /* the end of a write that a full disk cut short */
};

/* Not through syslog(3), which blocks for as long as the log daemon does. */
static bool connect_syslog(const struct log_sink *sink)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, sink->syslog_path, sizeof address.sun_path);
    return connect(sink->fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool is_socket(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode);
}

struct log_sink *log_sink_open(const char *destination, GError **error)
{
    struct log_sink *sink = g_new0(struct log_sink, 1);
    sink->unwritten = g_string_new(NULL);
    bool is_syslog = g_str_equal(destination, "syslog");
    const char *path = is_syslog ? SYSLOG_SOCKET : destination;
    if (g_str_equal(destination, "stderr")) {
        sink->fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (is_syslog || is_socket(path)) {
        sink->syslog_path = g_strdup(path);
        sink->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    } else {
        int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
        sink->fd = open(path, flags, 0640);
    }
    if (sink->fd >= 0 && (!sink->syslog_path || connect_syslog(sink)))
        return sink;
    error_set(error, ERROR_INVALID, "cannot open the log %s: %s", path, g_strerror(errno));
    log_sink_free(sink);
    return NULL;
}

void log_sink_free(struct log_sink *sink)
{
    if (sink->fd >= 0)
        close(sink->fd);
    g_string_free(sink->unwritten, TRUE);
    g_free(sink->syslog_path);
    g_free(sink);
}

bool log_sink_takes_batches(const struct log_sink *sink)
{
    return !sink->syslog_path;
}

/* Polls first: stderr is shared with other processes, so it must stay a blocking descriptor. */
static enum sink_result write_some(int fd, const char *text, size_t length, size_t *written)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    if (poll(&watched, 1, (int)PATIENCE) <= 0)
        return SINK_BUSY;
    ssize_t result = write(fd, text, length);
    if (result <= 0)
        return result < 0 && errno == EAGAIN ? SINK_BUSY : SINK_FAILED;
    *written = (size_t)result;
    return SINK_TAKEN;
}

static enum sink_result write_message(const struct log_sink *sink, enum log_level level,
                                      const char *line, size_t length)
{
    static const int severities[] = {
        [LEVEL_DEBUG] = LOG_DEBUG,
        [LEVEL_INFO] = LOG_INFO,
        [LEVEL_WARN] = LOG_WARNING,
        [LEVEL_ERROR] = LOG_ERR,
    };
    g_autofree char *message =
        g_strdup_printf("<%d>alertd[%d]: %.*s", LOG_DAEMON | severities[level], (int)getpid(),
                        (int)length - 1, line);
    size_t written = 0;
    enum sink_result result = write_some(sink->fd, message, strlen(message), &written);
    /* A log daemon that restarted has a new socket under the same name. */
    if (result == SINK_FAILED && connect_syslog(sink))
        result = write_some(sink->fd, message, strlen(message), &written);
    return result;
}

static enum sink_result finish_last_write(struct log_sink *sink)
{
    while (sink->unwritten->len > 0) {
        size_t written = 0;
        enum sink_result result =
            write_some(sink->fd, sink->unwritten->str, sink->unwritten->len, &written);
        if (result != SINK_TAKEN)
            return result;
        g_string_erase(sink->unwritten, 0, (gssize)written);
    }
    return SINK_TAKEN;
}

enum sink_result log_sink_write(struct log_sink *sink, enum log_level level, const char *text,
                                size_t length)
{
    if (sink->syslog_path)
        return write_message(sink, level, text, length);

    size_t written = 0;
    enum sink_result result = finish_last_write(sink);
    if (result == SINK_TAKEN)
        result = write_some(sink->fd, text, length, &written);
    if (result == SINK_TAKEN) {
        g_string_append_len(sink->unwritten, text + written, (gssize)(length - written));
        finish_last_write(sink);
    }
    return result;
}

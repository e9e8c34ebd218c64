/* libmicrohttpd runs inside this file's own loop, so it is only ever called from one thread. A
 * connection is suspended while a lane has its request. */
#include "listener.h"

#include "alertd/base/latch.h"
#include "alertd/base/thread.h"
#include "connection.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#define IDLE_SECONDS 30U
/* Connections that were dropped to make room still count until libmicrohttpd has seen them end. */
#define DROPPED_MARGIN 64U

struct listener {
    struct clients clients;
    struct MHD_Daemon *server;
    pthread_t thread;
    struct latch *closing, *ended;
};

/* Clients must never use up the descriptors that alerts need. */
static unsigned affordable_connections(const struct face *face)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN(face->most_connections, files.rlim_cur / 4);
}

static void serve_once(struct listener *listener, const struct latch *closing)
{
    MHD_UNSIGNED_LONG_LONG due_in = IDLE_SECONDS * SECOND;
    MHD_get_timeout(listener->server, &due_in);
    struct pollfd watched[] = {
        {MHD_get_daemon_info(listener->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
        {latch_fd(listener->clients.has_returned), POLLIN, 0},
        {latch_fd(closing), POLLIN, 0},
    };
    poll(watched, G_N_ELEMENTS(watched), (int)due_in);
    if (watched[1].revents)
        clients_resume(&listener->clients);
    MHD_run(listener->server);
}

static void *serve(void *argument)
{
    struct listener *listener = argument;
    while (!latch_is_set(listener->closing))
        serve_once(listener, listener->closing);
    close(MHD_quiesce_daemon(listener->server));
    listener->clients.is_closing = true;
    while (listener->clients.in_lanes > 0)
        serve_once(listener, NULL);
    MHD_run(listener->server); /* writes the last replies */
    MHD_stop_daemon(listener->server);
    latch_set(listener->ended);
    return NULL;
}

struct listener *listener_start(const struct face *face, int fd, struct hosting *hosting)
{
    struct listener *listener = g_new0(struct listener, 1);
    struct clients *clients = &listener->clients;
    clients_init(clients, face, hosting, affordable_connections(face));
    /* clang-format off */
    listener->server = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, connection_on_request, clients,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, clients->most + DROPPED_MARGIN,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, face->most_head_bytes,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, connection_on_change, clients,
        MHD_OPTION_URI_LOG_CALLBACK, connection_on_target, clients,
        MHD_OPTION_NOTIFY_COMPLETED, connection_on_completed, clients,
        MHD_OPTION_END);
    /* clang-format on */
    if (!listener->server)
        g_error("cannot start libmicrohttpd: out of memory or descriptors");
    listener->closing = latch_new();
    listener->ended = latch_new();
    listener->thread = thread_start(face->name, serve, listener);
    return listener;
}

void listener_close(struct listener *listener)
{
    latch_set(listener->closing);
}

bool listener_has_ended(const struct listener *listener)
{
    return latch_is_set(listener->ended);
}

void listener_free(struct listener *listener)
{
    listener_close(listener);
    pthread_join(listener->thread, NULL);
    clients_clear(&listener->clients);
    latch_free(listener->closing);
    latch_free(listener->ended);
    g_free(listener);
}

/* Answers that a healthy Redis does not give, from a scripted peer on a unix socket. */
#include "unit.h"

#include "alertd/base/thread.h"
#include "alertd/store/redis.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PONG "+PONG\r\n"
#define HELLO(version, mode)                                                                       \
    "*6\r\n$7\r\nversion\r\n$6\r\n" version "\r\n$4\r\nmode\r\n$7\r\n" mode                        \
    "\r\n$4\r\nrole\r\n$6\r\nmaster\r\n"

/* Serves one connection: an answer for each request, and after the next request it hangs up. */
struct peer {
    const char *answers[3];
    struct latch *stop; /* if there is one, it is set instead of hanging up */
    struct redis_settings settings;
    struct sockaddr_un address;
    int listener;
    pthread_t thread;
};

static void *serve(void *argument)
{
    struct peer *peer = argument;
    int fd = accept(peer->listener, NULL, NULL);
    char request[256];
    for (const char **answer = peer->answers; read(fd, request, sizeof request) > 0; answer++) {
        if (*answer)
            send(fd, *answer, strlen(*answer), MSG_NOSIGNAL);
        else if (peer->stop)
            latch_set(peer->stop);
        else
            break;
    }
    close(fd);
    return NULL;
}

static void peer_start(struct peer *peer)
{
    g_autofree char *name = g_uuid_string_random();
    peer->address.sun_family = AF_UNIX;
    g_snprintf(peer->address.sun_path, sizeof peer->address.sun_path, "/tmp/alertd-%s", name);
    peer->settings.socket_path = peer->address.sun_path;
    peer->listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_false(bind(peer->listener, (struct sockaddr *)&peer->address, sizeof peer->address));
    assert_false(listen(peer->listener, 1));
    peer->thread = thread_start("peer", serve, peer);
}

static void peer_finish(struct peer *peer, const GError *error, const char *ending)
{
    pthread_join(peer->thread, NULL);
    close(peer->listener);
    unlink(peer->address.sun_path);
    if (!error || !g_str_has_suffix(error->message, ending))
        fail_msg("expected \"%s\", not \"%s\"", ending, error ? error->message : "success");
}

static void expect_push(struct peer peer, enum push_result expected, const char *ending)
{
    peer_start(&peer);
    g_autoptr(GError) error = NULL;
    struct redis *redis = redis_new(&peer.settings);
    enum push_result result =
        redis_push(redis, "list", "text", deadline_after(MINUTE, peer.stop), &error);
    redis_free(redis);
    peer_finish(&peer, error, ending);
    assert_int_equal(result, expected);
}

static void expect_unfit(const char *hello, const char *ending)
{
    struct peer peer = {.answers = {PONG, hello}};
    peer_start(&peer);
    g_autoptr(GError) error = NULL;
    assert_false(redis_check(&peer.settings, deadline_after(MINUTE, NULL), &error));
    peer_finish(&peer, error, ending);
}

static void a_push_is_unknown_only_once_it_has_left(void **state G_GNUC_UNUSED)
{
    expect_push((struct peer){.answers = {NULL}}, PUSH_FAILED, "closed the connection");
    expect_push((struct peer){.answers = {PONG}}, PUSH_UNKNOWN, "closed the connection");
    expect_push((struct peer){.answers = {PONG, "-OOM full\r\n"}}, PUSH_FAILED, "OOM full");
}

static void shutdown_ends_a_wait(void **state G_GNUC_UNUSED)
{
    OWNED(latch) stop = latch_new();
    expect_push((struct peer){.stop = stop}, PUSH_FAILED, "stopped");
    latch_clear(stop);
    expect_push((struct peer){.answers = {PONG}, .stop = stop}, PUSH_UNKNOWN, "stopped");
}

static void replies_are_checked_and_bounded(void **state G_GNUC_UNUSED)
{
    expect_push((struct peer){.answers = {"HTTP/1.1 400 Bad Request\r\n"}}, PUSH_FAILED,
                "not a Redis reply: Protocol error, got \"H\" as reply type byte");
    g_autofree char *filler = g_strnfill(17 << 20, 'x');
    g_autofree char *huge = g_strconcat("$999999999\r\n", filler, NULL);
    expect_push((struct peer){.answers = {huge}}, PUSH_FAILED, "the reply is over 16 MiB");
}

static void an_echoed_password_is_cut_off(void **state G_GNUC_UNUSED)
{
    struct peer peer = {
        .answers = {"-ERR unknown command 'AUTH', with args beginning with: 'hunter2' \r\n" PONG},
        .settings.password = "hunter2",
    };
    expect_push(peer, PUSH_FAILED, "ERR unknown command 'AUTH'");
}

static void the_check_names_an_unfit_server(void **state G_GNUC_UNUSED)
{
    expect_unfit(HELLO("6.0.16", "unknown"), "version 6.0.16; alertd needs 6.2 or later");
    expect_unfit(HELLO("10.0.1", "cluster"), "in a cluster; use one that is not");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_push_is_unknown_only_once_it_has_left),
        cmocka_unit_test(shutdown_ends_a_wait),
        cmocka_unit_test(replies_are_checked_and_bounded),
        cmocka_unit_test(an_echoed_password_is_cut_off),
        cmocka_unit_test(the_check_names_an_unfit_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

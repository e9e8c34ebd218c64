/* usage: bare_esmtp HOST:PORT THREADS COUNT FILE
 * The floor for mail: libesmtp and nothing else, sending one ready-made message over and over. */
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

#include <libesmtp.h>

#define MESSAGES_PER_CONNECTION 100

static const char *server;
static char *text;
static atomic_long left;

static void *send_all(void *unused)
{
    for (long batch; (batch = atomic_fetch_sub(&left, MESSAGES_PER_CONNECTION)) > 0;) {
        smtp_session_t session = smtp_create_session();
        smtp_set_server(session, server);
        for (long i = 0; i < MIN(batch, MESSAGES_PER_CONNECTION); i++) {
            smtp_message_t message = smtp_add_message(session);
            smtp_set_reverse_path(message, "alerts@example.com");
            smtp_add_recipient(message, "user@example.com");
            smtp_set_message_str(message, text);
        }
        if (!smtp_start_session(session))
            g_error("libesmtp failed with code %d", smtp_errno());
        smtp_destroy_session(session);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 5 || !g_file_get_contents(argv[4], &text, NULL, NULL))
        return 64;
    server = argv[1];
    left = g_ascii_strtoll(argv[3], NULL, 10);
    size_t count = g_ascii_strtoull(argv[2], NULL, 10);
    pthread_t *threads = g_new(pthread_t, count);
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, send_all, NULL);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    g_free(threads);
    return 0;
}

/* usage: http_sink PORT DELAY_MS
 * Answers each POST with 200 after the delay, and any other request with the count of POSTs. */
#include <arpa/inet.h>
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LENGTH "Content-Length:"

static atomic_long posts;
static gulong delay_ms;

static bool answer(FILE *input)
{
    char line[4096];
    if (!fgets(line, sizeof line, input))
        return false;
    bool is_post = g_str_has_prefix(line, "POST");
    guint64 length = 0;
    while (fgets(line, sizeof line, input) && *line != '\r')
        if (g_ascii_strncasecmp(line, LENGTH, strlen(LENGTH)) == 0)
            length = g_ascii_strtoull(line + strlen(LENGTH), NULL, 10);
    for (; length > 0; length--)
        if (getc_unlocked(input) == EOF)
            return false;

    if (is_post && delay_ms)
        g_usleep(delay_ms * 1000);
    int size = g_snprintf(line, sizeof line, "HTTP/1.1 200 OK\r\n" LENGTH " 12\r\n\r\n%12ld",
                          is_post ? ++posts : posts);
    return send(fileno(input), line, (size_t)size, MSG_NOSIGNAL) == size;
}

static void *serve(void *input)
{
    while (answer(input))
        continue;
    fclose(input);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 64;
    delay_ms = g_ascii_strtoull(argv[2], NULL, 10);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)g_ascii_strtoull(argv[1], NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        perror("http_sink");
        return 1;
    }

    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)128 * 1024);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    for (int peer; (peer = accept(listener, NULL, NULL)) >= 0;)
        pthread_create(&(pthread_t){0}, &small, serve, fdopen(peer, "r"));
    perror("http_sink");
    return 1;
}

/* Nothing interrupts getaddrinfo(), so it runs on a thread that the caller can walk away from. */
#include "lookup.h"

#include "alertd/base/thread.h"

#include <poll.h>
#include <stdatomic.h>

struct lookup {
    atomic_int owners;
    struct latch *done;
    char *host, *port;
    int status;
    struct addrinfo *addresses;
};

static void lookup_release(struct lookup *lookup)
{
    if (--lookup->owners > 0)
        return;
    g_clear_pointer(&lookup->addresses, freeaddrinfo);
    latch_free(lookup->done);
    g_free(lookup->host);
    g_free(lookup->port);
    g_free(lookup);
}

static void *run_lookup(void *argument)
{
    struct lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
    latch_set(lookup->done);
    lookup_release(lookup);
    return NULL;
}

struct addrinfo *lookup_endpoint(const struct endpoint *endpoint, struct deadline deadline,
                                 GError **error)
{
    struct lookup *lookup = g_new0(struct lookup, 1);
    lookup->owners = 2;
    lookup->done = latch_new();
    lookup->host = g_strdup(endpoint->host);
    lookup->port = g_strdup_printf("%u", endpoint->port);
    pthread_t thread = thread_start("lookup", run_lookup, lookup);

    struct addrinfo *addresses = NULL;
    if (deadline_wait(deadline, latch_fd(lookup->done), POLLIN, error)) {
        pthread_join(thread, NULL);
        addresses = g_steal_pointer(&lookup->addresses);
        if (!addresses)
            error_set(error, ERROR_UNREACHABLE, "%s", gai_strerror(lookup->status));
    } else {
        pthread_detach(thread);
    }
    if (!addresses)
        g_prefix_error(error, "cannot look up the name: ");
    lookup_release(lookup);
    return addresses;
}

/* Nothing interrupts getaddrinfo(), so it runs as an errand. */
#include "lookup.h"

#include "alertd/base/errand.h"

struct lookup {
    char *host, *port;
    int status;
    struct addrinfo *addresses;
};

static void lookup_free(void *argument)
{
    struct lookup *lookup = argument;
    g_clear_pointer(&lookup->addresses, freeaddrinfo);
    g_free(lookup->host);
    g_free(lookup->port);
    g_free(lookup);
}

static void run_lookup(void *argument)
{
    struct lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
}

struct addrinfo *lookup_endpoint(const struct endpoint *endpoint, struct deadline deadline,
                                 GError **error)
{
    struct lookup *lookup = g_new0(struct lookup, 1);
    lookup->host = g_strdup(endpoint->host);
    lookup->port = g_strdup_printf("%u", endpoint->port);

    struct addrinfo *addresses = NULL;
    if (errand_run("lookup", run_lookup, lookup_free, lookup, deadline, error)) {
        addresses = g_steal_pointer(&lookup->addresses);
        if (!addresses)
            error_set(error, ERROR_UNREACHABLE, "%s", gai_strerror(lookup->status));
        lookup_free(lookup);
    }
    if (!addresses)
        g_prefix_error(error, "cannot look up the name: ");
    return addresses;
}

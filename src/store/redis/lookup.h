/* getaddrinfo() with a deadline. Safe on any thread. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"

#include <netdb.h>

/* The caller frees the result with freeaddrinfo(). */
struct addrinfo *lookup_endpoint(const struct endpoint *endpoint, struct deadline deadline,
                                 GError **error);

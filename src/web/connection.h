/* A listener's connections, and the way of a request through one. For the listener's thread. */
#pragma once

#include "alertd/base/latch.h"
#include "listener.h"

#include <pthread.h>

struct clients {
    const struct face *face;
    struct hosting *hosting;
    unsigned most;
    bool is_closing;

    GQueue waiting;    /* connections that wait for their client, the longest first */
    unsigned in_lanes; /* the rest */
    size_t body_bytes; /* of all requests in hand */

    instant refusal_logged_at;
    unsigned refusals_omitted;

    /* Shared with the lanes. */
    pthread_mutex_t lock;
    GQueue returned; /* connections whose step has run */
    struct latch *has_returned;
};

void clients_init(struct clients *clients, const struct face *face, struct hosting *hosting,
                  unsigned most);
void clients_clear(struct clients *clients);
/* Carries on with the connections that the lanes have handed back. */
void clients_resume(struct clients *clients);

/* libmicrohttpd's callbacks, in the order of their calls. `context` is the `struct clients`. */

void connection_on_change(void *context, struct MHD_Connection *link, void **state,
                          enum MHD_ConnectionNotificationCode change);
void *connection_on_target(void *context, const char *target, struct MHD_Connection *link);
enum MHD_Result connection_on_request(void *context, struct MHD_Connection *link, const char *path,
                                      const char *method, const char *version, const char *upload,
                                      size_t *upload_size, void **state);
void connection_on_completed(void *context, struct MHD_Connection *link, void **state,
                             enum MHD_RequestTerminationCode cause);

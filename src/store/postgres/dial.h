/* Opens connections to PostgreSQL. Safe on any thread. */
#pragma once

#include "alertd/base/latch.h"

#include <libpq-fe.h>

/* Borrows its text. */
struct server {
    const char *url, *password;
    bool must_be_primary; /* unless the URL says otherwise */
};

/* Whether libpq would read the URL as it was meant. The reason never repeats any of it. */
bool dial_check_url(const char *url, GError **error);

/* The connection does not block and speaks UTF-8. For loan.c, which keeps to the cap. */
PGconn *dial_postgres(const struct server *server, struct deadline deadline, GError **error);
/* Asks the server to end the running statement, which merely hanging up would not. Waits half a
 * second at most. The connection is of no more use. */
void dial_cancel(PGconn *link);

/* Every connection to PostgreSQL is a loan from one pool, which keeps to the cap. Each use has a
 * share of it, so that none can starve another. A loan is for one thread at a time. */
#pragma once

#include "dial.h"

/* Those that wait are served in this order, and then by how long they have waited. */
enum use {
    USE_LEDGER,  /* the daemon's own ledger work, for which some connections are kept back */
    USE_LISTEN,  /* held for good */
    USE_REQUEST, /* the ledger, for a request over HTTP: a quarter of the cap */
    USE_SLOW,    /* known to be slow: half of what the ledger and LISTEN leave */
    USE_QUERY,   /* an operator's query, until it proves slow */
    USE_COUNT,
};

/* A further limit on the loans that name it. The pool's lock guards `held`. */
struct quota {
    unsigned most, held;
};

struct loan {
    /* From the caller, and borrowed. */
    struct server server;
    enum use use;
    struct quota *quota; /* may be NULL */

    PGconn *link;
    struct host *host; /* NULL unless it has a place under the cap */
};

/* Waits for a place, and connects. After a failure nothing needs ending. */
bool loan_begin(struct loan *loan, struct deadline deadline, GError **error);
/* The two steps of that, for a caller that tells a long queue from an outage. */
bool loan_await(struct loan *loan, struct deadline deadline, GError **error);
bool loan_connect(struct loan *loan, struct deadline deadline, GError **error);

/* For a query that has not answered for a while: makes it USE_SLOW if that share has room. False if
 * it should give its connection to one that waits. One that `is_blocked` loses no work by that, so
 * it gives way even within the share. */
bool loan_prolong(struct loan *loan, bool is_blocked);

/* Keeps a sound and idle connection for others. One that is not sound takes its server's idle ones
 * with it: what broke it, such as a failover, has probably broken them too. */
void loan_end(struct loan *loan, bool is_sound);
/* Cancels what is running, and closes the connection, so that no session state is passed on. */
void loan_close(struct loan *loan);

/* Each question and action of an operator, for the command line and for the web alike. They return
 * data and print nothing. Any thread may call them, with a `struct ops` of its own. */
#pragma once

#include "alertd/store/gate.h"
#include "alertd/store/ledger.h"
#include "alertd/store/source.h"

/* For source_set_patience(): someone waits for the answer. */
#define OPS_PATIENCE (20 * SECOND)
/* A rule is overdue once it has missed a whole scan, and this much more. */
#define SCAN_GRACE MINUTE

/* Filled in for one command or request. Borrows everything. */
struct ops {
    const struct config *config;
    struct ledger *ledger; /* NULL if ops_connect() has found none */
    struct prefix *prefix;
    struct source *source;
    struct gate *gate;
    const struct latch *stop; /* may be NULL */
    const char *who;          /* acts, for the ledger's record */
    bool hides_links;    /* shows no unsubscribe link that works, to a reader who may not act */
    bool includes_until; /* a period takes in the day that ends it, as a form's dates do */
    GPtrArray *outcome;  /* if not NULL, an action adds its `struct note`s to it */
    bool has_daemon;     /* the caller is part of one, which can finish long work */
    void (*on_progress)(const char *step); /* may be NULL */
};

enum ledger_need {
    LEDGER_OPTIONAL, /* explain and preview work before the first run */
    LEDGER_REQUIRED,
};

/* Makes sure that PostgreSQL answers, and that this release can use its ledger. Call it first,
 * except for status, check, test and emit. */
bool ops_connect(struct ops *ops, enum ledger_need need, GError **error);

/* PostgreSQL's time where there is a ledger. */
wall_time ops_now(const struct ops *ops);
void ops_progress(const struct ops *ops, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Why a call failed, to be turned into an exit code or an HTTP status. */
enum failure {
    FAILURE_USAGE,       /* a value cannot be read, or the config lacks a name */
    FAILURE_NOT_FOUND,   /* no such account or delivery */
    FAILURE_REFUSED,     /* the input is well formed, but this cannot be done with it */
    FAILURE_BUSY,        /* it may work in a moment */
    FAILURE_UNAVAILABLE, /* a service is down */
    FAILURE_CONFIG,
};

/* As error_set(). */
bool ops_fail(GError **error, enum failure failure, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For any error, also one from the layers below. */
enum failure ops_failure(const GError *error);

/* One HTTP request and its reply. It belongs to one thread at a time: first the listener's, then
 * perhaps a worker's, and the listener's again to be sent. */
#pragma once

#include "alertd/config/config.h"

#include <microhttpd.h>

/* Work that may wait goes to a lane, so that one kind cannot hold up another. */
enum lane_name {
    LANE_NONE,    /* it cannot wait, and runs on the listener's thread */
    LANE_PUBLIC,  /* providers' reports and unsubscribing */
    LANE_STATUS,  /* what monitoring asks */
    LANE_QUICK,   /* what an index answers */
    LANE_SLOW,    /* what may read a whole table */
    LANE_GUESSES, /* wrong tokens, which wait for their refusal */
    LANE_COUNT,
};

struct exchange;

/* Either replies, or names the next step with exchange_then(). */
typedef void exchange_step(struct exchange *exchange);

struct exchange {
    struct hosting *hosting;
    struct config *config; /* a reference to the one in force when the request came */
    const char *method;    /* HEAD counts as GET */
    char *target;          /* the path and the query, as they were sent */
    char *client;          /* its IP address */
    GStrv path;            /* decoded, and split at the slashes; "/" has no segment */
    GHashTable *headers;   /* by name in lower case */
    GHashTable *fields;    /* once exchange_read_fields() has been called */
    GString *body;

    /* Set by whoever admits the request. */
    size_t most_bytes; /* of the body */
    const struct access_token *access;
    const char *caller; /* borrowed; who it is, where neither `access` nor `client` tells */
    const void *route;
    bool is_from_form; /* a person filled in its fields, on the console */
    /* Words a refusal. Without it the reason goes as plain text. */
    void (*word_refusal)(struct exchange *exchange, const char *reason);

    exchange_step *step;
    enum lane_name lane;
    struct ops *ops; /* the worker's stores, while a lane runs the step */

    unsigned status; /* 0 until there is a reply */
    char *refusal;   /* its reason, if it is one */
    GString *reply;
    GPtrArray *reply_headers; /* a name, its value, a name... */
};

struct exchange *exchange_new(const char *target);
void exchange_free(struct exchange *exchange);
DEFINE_OWNED(exchange)

/* A repeated header's values are joined. */
void exchange_add_request_header(struct exchange *exchange, const char *name, const char *value);
/* `name` is in lower case. NULL if there is none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
/* NULL if there is none. The caller frees it. */
char *exchange_cookie(const struct exchange *exchange, const char *name);

/* Who asks, for sharing out room. */
const char *exchange_caller(const struct exchange *exchange);

/* Whether the path is `pattern`, in which a segment such as {name} stands for any that has text. */
bool exchange_is_at(const struct exchange *exchange, const char *pattern);
bool exchange_is(const struct exchange *exchange, const char *method);

/* Decodes the query or, for a form, the body. Refuses the request if it is malformed. */
bool exchange_read_fields(struct exchange *exchange, bool is_form);
/* Without surrounding space. NULL if it is absent or empty. */
const char *exchange_field(const struct exchange *exchange, const char *name);
/* Gives the field this value if it has none. */
void exchange_default_field(struct exchange *exchange, const char *name, const char *value);

void exchange_then(struct exchange *exchange, enum lane_name lane, exchange_step *step);

void exchange_add_header(struct exchange *exchange, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Returns the reply's body, which is empty, for the caller to write. */
GString *exchange_reply(struct exchange *exchange, unsigned status, const char *content_type);
void exchange_reply_text(struct exchange *exchange, unsigned status, const char *text);
/* Returns false, to allow `return exchange_refuse(...)`. */
bool exchange_refuse(struct exchange *exchange, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* `allowed` is a list such as "GET, POST". */
void exchange_refuse_method(struct exchange *exchange, const char *allowed);

/* What the drivers that speak HTTP have in common. A channel's workers share one gateway. Each has
 * a line to it: its own connection, and the last reply. */
#pragma once

#include "client.h"
#include "meaning.h"
#include "secrets.h"

#include "alertd/sender/driver.h"

/* Does not change once its driver has created it. */
struct gateway {
    const struct config *config;
    const struct channel *channel;
    GUri *url;        /* NULL if each customer has a URL of their own */
    char *origin;     /* https://host:port; NULL likewise */
    bool host_varies; /* from message to message, so that one host's fault is not the channel's */
    struct secrets *secrets;
    void *own; /* whatever else the driver keeps, and frees */
};

struct gateway_line {
    const struct gateway *gateway;
    struct http_client *client;
    struct outgoing *shown; /* if set, a call is written here instead of being made */
    /* Of the last call. */
    bool is_guarded;
    struct secrets *secrets; /* the gateway's, and its own */
    /* Of the last call, if it was answered. */
    struct http_reply reply;
    struct document *json;
    bool is_parsed;
};

/* Fails unless `url` is NULL or an http or https URL, and the channel's `ca_file` can be read. */
struct gateway *gateway_new(const struct config *config, const struct channel *channel,
                            const char *url, GError **error);

/* These five fit struct driver. */
void gateway_destroy(void *gateway);
void *gateway_open(void *gateway);
void gateway_close(void *line);
bool gateway_check(void *line, struct deadline deadline, struct send_result *result);
bool gateway_show(void *gateway, const struct message *message, struct outgoing *outgoing,
                  struct send_result *result);

/* The channel's sender for this message, for the caller to free; NULL if it has none. It is named
 * `key`. False, with OUTCOME_TEMPORARY in `result`, if it cannot be written or comes out blank. */
bool gateway_sender(const struct gateway_line *line, const struct message *message, const char *key,
                    char **sender, struct send_result *result);
/* The value of the channel's `secret_column`, borrowed from the message; NULL if there is no such
 * key, or if the value is NULL or empty. False, as above, if the query lacks the column. */
bool gateway_row_secret(const struct gateway_line *line, const struct message *message,
                        const char **secret, struct send_result *result);

/* As http_exchange(); the reply is left in the line. Here and below, what goes wrong behind a
 * guard is that destination's own fault, never the channel's. */
enum outcome gateway_call(struct gateway_line *line, const struct http_request *request,
                          struct deadline deadline, struct send_result *result);

/* Narrows the blame for a fault of the last call, where the channel has many destinations. */
enum outcome gateway_blame(const struct gateway_line *line, enum outcome outcome);

/* The reply as JSON, or NULL. This and its fields are the line's until the next call. */
const struct document *gateway_json(struct gateway_line *line);
/* The string or number at a dotted path of the reply, or NULL. */
const char *gateway_field(struct gateway_line *line, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes the result as "STATUS WORDS", with no secret. Returns its outcome. A refusal counts as
 * one of a dead address. */
enum outcome gateway_report(const struct gateway_line *line, const struct meaning *meaning,
                            const char *words, struct send_result *result);
/* `reference` may be NULL. The result shows `words`, or else the reference. */
enum outcome gateway_accept(const struct gateway_line *line, const char *reference,
                            const char *words, struct send_result *result);
/* For a provider's reply that is no acceptance. `code` and `words` are NULL if it had none. */
enum outcome gateway_reject(const struct gateway_line *line, const struct meaning *codes,
                            const char *code, const char *words, struct send_result *result);
/* For a message with no `template_id`, where the provider sends only approved text. */
enum outcome gateway_lack_template(const struct gateway_line *line, struct send_result *result);

/* A status call ends in one of these. The first fills in `answer` and returns true; `words` and
 * `more` may be NULL. The second sets `error` from `result` and returns false. */
bool gateway_answer(const struct gateway_line *line, enum remote_state state, const char *words,
                    const char *more, struct remote_answer *answer);
bool gateway_no_answer(const struct send_result *result, struct deadline deadline, GError **error);

/* Appends name=value, percent-encoded, unless `value` is NULL. */
void form_add(GString *form, const char *name, const char *value);

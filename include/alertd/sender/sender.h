/* Turns one message for one recipient into one outcome. Senders never log and never retry a
 * request that may have arrived. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/config/config.h"
#include "alertd/core/outcome.h"

/* Borrowed for the length of a send. All text is valid UTF-8. */
struct message {
    const char *id; /* the delivery's: the same at every attempt */
    wall_time created_at;
    const char *to;         /* one clean address; NULL on a channel without any */
    const char *recipients; /* the clean list that a mail's To header shows */
    const char *subject, *html;
    const char *text;                 /* a mail's plain part, or the SMS */
    const char *template_id, *params; /* for providers that send only approved text */
    const char *payload;              /* MEDIUM_DATA: the JSON to send unless `body` is set */
    const char *unsubscribe_url;      /* for `to`; NULL unless the channel offers that */
    /* For the channel's own templates; includes `to`, `text` and `delivery`. */
    struct variables variables;
};

/* Starts zeroed. Holds no secret. */
struct send_result {
    char reply[256];     /* the provider's answer, or the cause: "201 SM9f" */
    char reference[128]; /* the provider's id for the message, if it gave one */
    millis retry_after;  /* how long the provider asked us to wait, or 0 */
    const char *key;     /* static: the config key most likely at fault, or NULL */
    /* The outcome; but for an unclear one, the best guess where no other delivery can tell. */
    enum outcome likely;
    /* OUTCOME_REFUSED: the reply clearly says that the address is dead, and is not about the text,
     * its size, a full mailbox or a policy. */
    bool is_dead_address;
};

/* Writes the reply, cut at a character boundary, and the key, and clears `is_dead_address`.
 * Returns `outcome`. */
enum outcome result_set(struct send_result *result, enum outcome outcome, const char *key,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

/* What is known of an earlier delivery, to ask the remote side about it. Borrowed. */
struct inquiry {
    const char *id, *account, *to, *reference; /* all but `id` may be NULL */
    wall_time attempted_at;
};

enum remote_state {
    REMOTE_PENDING,
    REMOTE_DELIVERED,
    REMOTE_FAILED,
    REMOTE_NOT_FOUND,
};

/* As the ledger keeps it, and as a webhook's status_url reports it. */
const char *remote_state_name(enum remote_state state);

struct remote_answer {
    enum remote_state state;
    char detail[256];     /* in the remote side's own words */
    bool is_dead_address; /* REMOTE_FAILED: as in struct report */
};

/* What a channel's workers share. Safe on any thread; borrows the config. */
struct sender;
/* One worker's line to the provider, kept open between sends. One thread at a time. */
struct connection;

/* Reaches no service. Fails on what the channel cannot work with, such as a bad `ca_file`. */
struct sender *sender_new(const struct config *config, const struct channel *channel,
                          GError **error);
/* After its connections. */
void sender_free(struct sender *sender);
DEFINE_OWNED(sender)

/* What a send would hand over, with *** for each secret. Starts zeroed. */
struct outgoing {
    char *method, *url; /* NULL unless it goes by HTTP */
    char *headers;      /* of an HTTP request, each as "Name: value\n"; else NULL */
    char *body;         /* for a mail all of it, headers first; NULL for none */
};

void outgoing_clear(struct outgoing *outgoing);
typedef struct outgoing Outgoing;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outgoing, outgoing_clear)

/* Runs the code of connection_send() up to the point where it would connect. Fails where a send
 * would, such as on a blank sender. */
bool sender_show(struct sender *sender, const struct message *message, struct outgoing *outgoing,
                 GError **error);

/* Connects at the first send. */
struct connection *connection_new(struct sender *sender);
void connection_free(struct connection *connection);
DEFINE_OWNED(connection)

/* Returns by the deadline. Past it nothing more is handed over, even if the process was frozen
 * in between: another daemon may hold the delivery by then. */
enum outcome connection_send(struct connection *connection, const struct message *message,
                             struct deadline deadline, struct send_result *result);

/* Goes as far as it can without sending: connection, TLS and, for mail, the login. */
bool connection_check(struct connection *connection, struct deadline deadline,
                      struct send_result *result);

/* Whether connection_ask() can work on this channel. */
bool sender_can_ask(const struct sender *sender);
bool connection_ask(struct connection *connection, const struct inquiry *inquiry,
                    struct deadline deadline, struct remote_answer *answer, GError **error);

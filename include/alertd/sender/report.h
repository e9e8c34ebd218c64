/* What providers say later: whether a message arrived, and what its reader replied. The parsers
 * here only read; src/feedback decides what a report counts for. Pure. */
#pragma once

#include "alertd/config/config.h"

#include <jansson.h>

enum report_kind {
    REPORT_NONE,

    /* What became of a message. The first two are only answers to a question of ours. */
    REPORT_NOT_FOUND,
    REPORT_PENDING,
    REPORT_FAILED,
    REPORT_DELIVERED,
    REPORT_DELAYED,

    /* Opt-outs that name a message. */
    REPORT_COMPLAINT,
    REPORT_UNSUBSCRIBED,

    /* Replies, which name only the address that they came from. */
    REPORT_STOP,
    REPORT_START, /* also a mail service's word that a reader has subscribed again */
    REPORT_REPLY, /* any other text */
};

/* For the log, the metrics and the ledger; NULL for REPORT_NONE. */
const char *report_kind_name(enum report_kind kind);
/* REPORT_NONE for any other text, and for NULL. */
enum report_kind report_kind_named(const char *name);

/* Any of the text may be NULL. */
struct report {
    enum report_kind kind;
    const char *delivery;  /* our id for the message */
    const char *reference; /* the provider's id for it, or for a reply */
    const char *address;   /* as the provider spells it; a reply's is clean */
    /* Another address that may be ours: the one from which mail was forwarded, or the second
     * reading of a reply's number, where that may be national or international. */
    const char *alias;
    const char *detail;
    wall_time made_at; /* of a reply, by the provider's clock; or 0 */
    const char *text;  /* of a reply, as it was written */
    /* REPORT_FAILED: it clearly says that the address does not exist or takes no messages. A full
     * mailbox, a spam block or a fault of our own number does not. */
    bool is_dead_address;
};

/* Whether an SMS provider's or a carrier's code, which may be NULL, says that. */
bool is_dead_number_code(const char *code);

/* What one request or one mail holds. Owns all of its text. */
struct reports {
    GArray *list; /* of struct report */
    GStringChunk *text;
    unsigned items;           /* in a JSON body */
    unsigned unreadable;      /* items that were left out */
    const char *problem;      /* with the first of them */
    unsigned unknown;         /* items of a kind that we do not know */
    const char *unknown_kind; /* the first of them, in the provider's word */
    const char *subscribe;    /* a URL that the provider wants the operator to open */
    bool is_unsubscribed;     /* the provider sends no more reports until that is opened */
};

struct reports *reports_new(void);
void reports_free(struct reports *reports);
DEFINE_OWNED(reports)

/* Copies the text, as valid UTF-8 of a bounded length. Leaves out REPORT_NONE. */
void reports_add(struct reports *reports, struct report report);

/* A request to the feedback URL. Borrowed. */
struct push {
    const char *method;
    const char *target; /* the path and the query, as they were received */
    const char *body;
    size_t length;
    const char *(*header)(void *request, const char *name); /* NULL if there is none */
    void *request;
};

#define PUSH_PATH "/feedback/"
/* SendGrid's batches, the largest, stay near 768 KB. The listener refuses more. */
#define PUSH_MAX_BYTES ((size_t)2 << 20)

/* How one provider reports. */
struct report_format {
    /* One of the two. The first is called for each object of a JSON body. */
    void (*read_item)(const struct channel *channel, const json_t *item, struct reports *reports);
    bool (*read)(const struct channel *channel, const struct push *push, struct reports *reports,
                 GError **error);
    /* NULL where the secret in the URL is the only proof. */
    bool (*is_signed)(const struct config *config, const struct channel *channel,
                      const struct push *push);
    const char *method;             /* NULL for POST */
    const char *reply_type, *reply; /* NULL where the provider looks only at the status */

    const char *url_end; /* what the operator adds to the URL, or NULL */
    const char *where;   /* a phrase: where the operator enters the URL */

    /* Mail: the text before and after a delivery's id in the header that brings it back. */
    const char *tag, *tag_end;
    bool needs_reference; /* mail: the provider's id ends its 250 reply */
};

extern const struct report_format twilio_reports, aliyun_reports, tencent_reports, kannel_reports,
    json_reports;

/* Fails on a request that is malformed as a whole; `reports` is then to be thrown away. */
bool reports_read(struct reports *reports, const struct report_format *format,
                  const struct channel *channel, const struct push *push, GError **error);

/* By a value of `feedback_format`; NULL for any other, and for NULL. */
const struct report_format *mail_report_format(const char *name);

/* These hold the secret, and are for the caller to free. NULL without `feedback_secret`. */
char *report_url(const struct config *config, const struct channel *channel);
char *twilio_callback_url(const struct config *config, const struct channel *channel,
                          const char *id);
char *kannel_callback_url(const struct config *config, const struct channel *channel,
                          const char *id, const char *to);

/* Delivered, failed, and refused by the SMSC: Kannel's final reports. */
#define KANNEL_DLR_MASK "19"

/* What the providers' parsers share. Pure. */
#pragma once

#include "alertd/sender/report.h"

/* A provider's word for a kind of report. A table ends at a NULL word. */
struct term {
    const char *word;
    enum report_kind kind;
};

/* Ignores case. REPORT_NONE for a word that is not listed, and for NULL. */
enum report_kind kind_of(const struct term *terms, const char *word);

/* As kind_of(), but keeps a word that is not listed for the log. */
enum report_kind reports_kind_of(struct reports *reports, const struct term *terms,
                                 const char *word);

/* A copy that `reports` owns: valid UTF-8 of `most` bytes at most. NULL for NULL. */
const char *reports_keep(struct reports *reports, const char *text, size_t most);
/* Counts an item that cannot be read. `problem` is static. */
void reports_skip(struct reports *reports, const char *problem);

/* Whichever of the two there are, for the caller to free. */
char *detail_of(const char *code, const char *words);

/* Empty if there is none. */
const char *query_of(const struct push *push);
GHashTable *form_read(const char *text, size_t length, GError **error);

#define JSON_MAX_DEPTH 32
#define JSON_MAX_VALUES 10000 /* in one item */

/* One JSON value, within those limits. */
json_t *item_parse(const char *text, size_t length, GError **error);
/* The string at a dotted path, or NULL. Borrowed. */
const char *item_text(const json_t *item, const char *path);
const json_t *item_at(const json_t *item, const char *path);
/* Seconds since 1970, or ISO 8601 with a zone; 0 for anything else. */
wall_time item_time(const json_t *item, const char *path);

/* A customer's SMS. The text may be NULL. */
struct reply {
    const char *from; /* as the provider spells it */
    const char *text, *id;
    wall_time made_at;
    bool may_be_national;     /* the provider passes the number on as the carrier gave it */
    bool takes_initials;      /* as in mainland China, where messages end in "reply T to leave" */
    enum report_kind meaning; /* if the provider has acted on it as a STOP or a START */
};

/* Adds a STOP, a START or any other reply, unless it is empty. */
void reports_add_reply(struct reports *reports, const struct channel *channel, struct reply reply);

/* Adds a report on a mail. It takes the delivery from `message_id`, which may be NULL, unless it
 * names one already. `is_dead_address` is the service's opinion, which holds only where `detail`,
 * in valid UTF-8, names no cause. */
void reports_add_mail(struct reports *reports, struct report report, const char *message_id);

/* Adds a mail service's word that a reader has subscribed again. It names no message. */
void reports_add_return(struct reports *reports, const char *address, wall_time made_at);

/* Whether a Feedback-Type of RFC 5965, which may be NULL, says that the reader objects. */
bool is_complaint(const char *feedback_type);

extern const struct report_format ses_reports, sendgrid_reports, mailgun_reports, postmark_reports;

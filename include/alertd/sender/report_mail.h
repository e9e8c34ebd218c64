/* Reports that come as mail: delivery status notifications (RFC 3464), complaints (RFC 5965),
 * bounces in plain words, and the mailbox that they arrive in. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/sender/report.h"

/* Only this much of a mail is looked at. A report comes before the message that it returns. */
#define REPORT_MAIL_MAX_BYTES ((size_t)256 * 1024)

enum mail_kind {
    MAIL_OTHER,
    MAIL_BOUNCE,
    MAIL_DELAY,
    MAIL_COMPLAINT,
};

/* bounce, delay, complaint or other. */
const char *mail_kind_name(enum mail_kind kind);

/* What a mail says about one recipient, in its own words. Any text may be NULL. */
struct mail_notice {
    enum mail_kind kind;
    char *recipient, *alias;
    char *status; /* such as 5.1.1 */
    char *diagnosis;
    char *message_id; /* of the mail that it is about */
};

/* Of struct mail_notice, whose text the array owns: at least one, for any bytes. Safe on any
 * thread. */
GArray *mail_notices(const char *mail, size_t length);
void reports_add_notices(struct reports *reports, const GArray *notices);

/* A channel's `bounce_url`, opened read-only. One thread at a time; borrows the channel and `stop`.
 * No step waits longer than the channel's `timeout`. */
struct imap;

struct imap *imap_open(const struct channel *channel, const struct latch *stop, GError **error);
void imap_free(struct imap *imap);
DEFINE_OWNED(imap)

/* The mailbox's UIDVALIDITY: a UID means the same mail for as long as this stays the same. */
uint32_t imap_validity(const struct imap *imap);

typedef bool imap_callback(void *context, uint32_t uid, const GString *mail, GError **error);

/* Calls `on_mail` with the start of each mail whose UID is above `after`, until it fails. */
bool imap_fetch(struct imap *imap, uint32_t after, imap_callback *on_mail, void *context,
                GError **error);

/* The mailbox is never changed: the ledger keeps the place. Reports are safe to repeat, so it does
 * no harm if two daemons read the same mail. */
#include "mailbox.h"

#include "alertd/feedback/record.h"
#include "alertd/sender/report_mail.h"
#include "alertd/store/ledger_feedback.h"
#include "announce.h"

#define MAILS_BETWEEN_SAVES 100

struct reading {
    struct feedback feedback;
    uint32_t validity, uid;
    unsigned unsaved, foreign;
};

static bool save_place(struct reading *reading, GError **error)
{
    reading->unsaved = 0;
    return ledger_advance_mailbox(reading->feedback.ledger, reading->feedback.channel,
                                  reading->validity, &reading->uid, error);
}

static bool on_mail(void *context, uint32_t uid, const GString *mail, GError **error)
{
    struct reading *reading = context;
    g_autoptr(GArray) notices = mail_notices(mail->str, mail->len);
    OWNED(reports) reports = reports_new();
    reports_add_notices(reports, notices);
    if (!feedback_record(&reading->feedback, reports, &reading->foreign, error))
        return false;
    reading->uid = MAX(reading->uid, uid);
    return ++reading->unsaved < MAILS_BETWEEN_SAVES || save_place(reading, error);
}

bool mailbox_read(const struct config *config, struct ledger *ledger, const struct channel *channel,
                  const struct latch *stop, GError **error)
{
    OWNED(imap) imap = imap_open(channel, stop, error);
    if (!imap)
        return false;
    struct reading reading = {{config, ledger, channel, WAY_MAIL}, .validity = imap_validity(imap)};
    if (!save_place(&reading, error))
        return false;
    bool is_read = imap_fetch(imap, reading.uid, on_mail, &reading, error);
    announce_foreign(channel, reading.foreign);
    return (reading.unsaved == 0 || save_place(&reading, is_read ? error : NULL)) && is_read;
}

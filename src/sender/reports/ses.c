/* Amazon SES's notifications, in SNS's envelope or, with raw message delivery, without. */
#include "parsing.h"

#include <string.h>

#define URL_MAX 2048

/* SES has given up on these, although it calls them transient. */
static const struct term lasting_subtypes[] = {
    {"MailboxFull", REPORT_FAILED},
    {"MessageTooLarge", REPORT_FAILED},
    {"ContentRejected", REPORT_FAILED},
    {"AttachmentRejected", REPORT_FAILED},
    {0},
};

/* An automatic reply is a transient bounce too, but has no action. */
static enum report_kind kind_of_bounce(const json_t *bounce, const json_t *recipient)
{
    const char *action = item_text(recipient, "action");
    const char *type = item_text(bounce, "bounceType");
    bool is_lasting = g_strcmp0(type, "Permanent") == 0 || g_strcmp0(type, "Undetermined") == 0 ||
                      kind_of(lasting_subtypes, item_text(bounce, "bounceSubType")) ||
                      g_strcmp0(action, "failed") == 0;
    return is_lasting && g_strcmp0(action, "delayed") != 0 ? REPORT_FAILED : REPORT_DELAYED;
}

/* The original headers are there only if the operator has switched them on. */
static const char *message_id_of(const json_t *notice)
{
    const json_t *headers = item_at(notice, "mail.headers");
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const char *name = item_text(json_array_get(headers, i), "name");
        if (name && g_ascii_strcasecmp(name, "Message-ID") == 0)
            return item_text(json_array_get(headers, i), "value");
    }
    return item_text(notice, "mail.commonHeaders.messageId");
}

static void read_notice(const json_t *notice, struct reports *reports)
{
    static const struct {
        const char *object, *recipients, *detail;
        enum report_kind kind;
    } types[] = {
        {"bounce", "bounce.bouncedRecipients", "bounce.bounceSubType", REPORT_FAILED},
        {"complaint", "complaint.complainedRecipients", "complaint.complaintFeedbackType",
         REPORT_COMPLAINT},
        {"delivery", "delivery.recipients", "delivery.smtpResponse", REPORT_DELIVERED},
        {"deliveryDelay", "deliveryDelay.delayedRecipients", "deliveryDelay.delayType",
         REPORT_DELAYED},
        {"reject", "mail.destination", "reject.reason", REPORT_FAILED},
        {"failure", "mail.destination", "failure.errorMessage", REPORT_FAILED},
    };
    static const struct term of_no_use[] = {{"Send", REPORT_NONE},
                                            {"Open", REPORT_NONE},
                                            {"Click", REPORT_NONE},
                                            {"AmazonSnsSubscriptionSucceeded", REPORT_NONE},
                                            {0}};
    const char *message_id = message_id_of(notice);
    const json_t *bounce = item_at(notice, "bounce");
    bool is_known = false;
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        if (!item_at(notice, types[type].object))
            continue;
        is_known = true;
        const json_t *recipients = item_at(notice, types[type].recipients);
        for (size_t i = 0; i < json_array_size(recipients); i++) {
            const json_t *to = json_array_get(recipients, i);
            const char *diagnosis = item_text(to, "diagnosticCode");
            struct report report = {
                .kind = types[type].kind,
                .reference = item_text(notice, "mail.messageId"),
                .address =
                    json_is_string(to) ? json_string_value(to) : item_text(to, "emailAddress"),
                .detail = diagnosis ? diagnosis : item_text(notice, types[type].detail),
                .is_dead_address = g_strcmp0(item_text(bounce, "bounceType"), "Permanent") == 0,
            };
            if (bounce)
                report.kind = kind_of_bounce(bounce, to);
            if (report.kind != REPORT_COMPLAINT || is_complaint(report.detail))
                reports_add_mail(reports, report, message_id);
        }
    }
    const char *name = item_text(notice, "eventType");
    if (!is_known)
        reports_kind_of(reports, of_no_use, name ? name : item_text(notice, "notificationType"));
}

static void read_item(const struct channel *channel G_GNUC_UNUSED, const json_t *item,
                      struct reports *reports)
{
    const char *type = item_text(item, "Type");
    const char *message = item_text(item, "Message");
    bool has_ended = g_strcmp0(type, "UnsubscribeConfirmation") == 0;
    if (has_ended || g_strcmp0(type, "SubscriptionConfirmation") == 0) {
        reports->is_unsubscribed = has_ended;
        reports->subscribe = reports_keep(reports, item_text(item, "SubscribeURL"), URL_MAX);
    } else if (message) {
        /* SES tries a new topic with a notice in plain words. */
        json_auto_t *notice = item_parse(message, strlen(message), NULL);
        read_notice(notice, reports);
    } else if (item_at(item, "mail")) {
        read_notice(item, reports);
    } else {
        reports_skip(reports, "an item is no notification of SNS or SES");
    }
}

const struct report_format ses_reports = {
    .read_item = read_item,
    .where = "at Amazon SNS as an HTTPS subscription to the topic of SES's notifications. SNS "
             "gives up after three tries, so give the subscription the delivery policy "
             "{\"healthyRetryPolicy\":{\"numRetries\":50,\"minDelayTarget\":20,"
             "\"maxDelayTarget\":60,\"backoffFunction\":\"linear\"}}",
    .needs_reference = true,
};

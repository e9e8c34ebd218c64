/* SendGrid's event webhook. */
#include "parsing.h"

/* A `bounce` of the type `blocked` is no dead mailbox, but SendGrid does not try it again. */
static const struct term events[] = {
    {"delivered", REPORT_DELIVERED},
    {"deferred", REPORT_DELAYED},
    {"bounce", REPORT_FAILED},
    {"dropped", REPORT_FAILED},
    {"spamreport", REPORT_COMPLAINT},
    {"unsubscribe", REPORT_UNSUBSCRIBED},
    {"group_unsubscribe", REPORT_UNSUBSCRIBED},
    {"group_resubscribe", REPORT_START},
    {"processed", REPORT_NONE},
    {"open", REPORT_NONE},
    {"click", REPORT_NONE},
    {0},
};

/* Why a mail was dropped. */
static const struct term opt_outs[] = {{"Unsubscribed Address", REPORT_UNSUBSCRIBED},
                                       {"Spam Reporting Address", REPORT_COMPLAINT},
                                       {0}};

static void read_item(const struct channel *channel G_GNUC_UNUSED, const json_t *item,
                      struct reports *reports)
{
    const char *event = item_text(item, "event");
    const char *reason = item_text(item, "reason");
    struct report report = {
        .kind = reports_kind_of(reports, events, event),
        .made_at = item_time(item, "timestamp"),
        .delivery = item_text(item, "alertd"),
        .address = item_text(item, "email"),
        .detail = reason ? reason : item_text(item, "response"),
        .is_dead_address = g_strcmp0(item_text(item, "type"), "bounce") == 0 ||
                           g_strcmp0(reason, "Bounced Address") == 0 ||
                           g_strcmp0(reason, "Invalid") == 0,
    };
    if (!event)
        reports_skip(reports, "an item has no event");
    if (report.kind == REPORT_START)
        reports_add_return(reports, report.address, report.made_at);
    else
        reports_add_mail(reports, report, item_text(item, "smtp-id"));
    report.kind = kind_of(opt_outs, reason);
    reports_add_mail(reports, report, item_text(item, "smtp-id"));
}

/* Complaints and late bounces come without smtp-id, so the delivery goes along as an argument. */
const struct report_format sendgrid_reports = {
    .read_item = read_item,
    .where = "at SendGrid as the Event Webhook's URL",
    .tag = "X-SMTPAPI: {\"unique_args\":{\"alertd\":\"",
    .tag_end = "\"}}",
};

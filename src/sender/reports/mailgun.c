/* Mailgun's webhooks. Its signature does not cover the event, so it adds nothing to the secret. */
#include "parsing.h"

static const struct term events[] = {
    {"delivered", REPORT_DELIVERED},
    {"failed", REPORT_FAILED},
    {"rejected", REPORT_FAILED},
    {"complained", REPORT_COMPLAINT},
    {"unsubscribed", REPORT_UNSUBSCRIBED},
    {"accepted", REPORT_NONE},
    {"opened", REPORT_NONE},
    {"clicked", REPORT_NONE},
    {0},
};

/* Why a mail failed. */
static const struct term opt_outs[] = {
    {"suppress-unsubscribe", REPORT_UNSUBSCRIBED}, {"suppress-complaint", REPORT_COMPLAINT}, {0}};

static void read_item(const struct channel *channel G_GNUC_UNUSED, const json_t *item,
                      struct reports *reports)
{
    const json_t *data = item_at(item, "event-data");
    const char *event = item_text(data, "event");
    const char *message_id = item_text(data, "message.headers.message-id");
    const char *recipient = item_text(data, "recipient");
    g_autofree char *detail = detail_of(item_text(data, "delivery-status.message"),
                                        item_text(data, "delivery-status.description"));
    const char *reason = item_text(data, "reason");
    struct report report = {
        .kind = reports_kind_of(reports, events, event),
        /* `rejected` has only the header. */
        .address = recipient ? recipient : item_text(data, "message.headers.to"),
        .detail = detail && *detail ? detail : reason,
        .is_dead_address =
            g_strcmp0(reason, "bounce") == 0 || g_strcmp0(reason, "suppress-bounce") == 0,
    };
    if (!event)
        reports_skip(reports, "an item has no event-data.event");
    if (report.kind == REPORT_FAILED && g_strcmp0(item_text(data, "severity"), "temporary") == 0)
        report.kind = REPORT_DELAYED;
    reports_add_mail(reports, report, message_id);
    report.kind = kind_of(opt_outs, reason);
    reports_add_mail(reports, report, message_id);
}

const struct report_format mailgun_reports = {
    .read_item = read_item,
    .where = "at Mailgun as the domain's webhook for deliveries, failures, complaints and "
             "unsubscribes",
};

/* Postmark's webhooks. */
#include "parsing.h"

static const struct term records[] = {
    {"Delivery", REPORT_DELIVERED},
    {"SpamComplaint", REPORT_COMPLAINT},
    {"Open", REPORT_NONE},
    {"Click", REPORT_NONE},
    {0},
};

/* Postmark has given up on a SoftBounce too. Automatic replies are types of bounce as well. */
static const struct term bounces[] = {
    {"HardBounce", REPORT_FAILED},
    {"SoftBounce", REPORT_FAILED},
    {"BadEmailAddress", REPORT_FAILED},
    {"DnsError", REPORT_FAILED},
    {"Blocked", REPORT_FAILED},
    {"DMARCPolicy", REPORT_FAILED},
    {"ManuallyDeactivated", REPORT_FAILED},
    {"SMTPApiError", REPORT_FAILED},
    {"SpamNotification", REPORT_FAILED},
    {"VirusNotification", REPORT_FAILED},
    {"TemplateRenderingFailed", REPORT_FAILED},
    {"Transient", REPORT_DELAYED},
    {"SpamComplaint", REPORT_COMPLAINT},
    {"Unsubscribe", REPORT_UNSUBSCRIBED},
    {"AutoResponder", REPORT_NONE},
    {"AddressChange", REPORT_NONE},
    {"Subscribe", REPORT_NONE},
    {0},
};

static enum report_kind kind_of_record(const json_t *item, const char *record,
                                       struct reports *reports)
{
    if (g_str_equal(record, "Bounce"))
        return reports_kind_of(reports, bounces, item_text(item, "Type"));
    if (!g_str_equal(record, "SubscriptionChange"))
        return reports_kind_of(reports, records, record);
    if (json_is_false(item_at(item, "SuppressSending")))
        return REPORT_START;
    /* A bounce suppresses the address too, which is no wish of its reader's. */
    bool is_wish = g_strcmp0(item_text(item, "SuppressionReason"), "HardBounce") != 0;
    return is_wish && json_is_true(item_at(item, "SuppressSending")) ? REPORT_UNSUBSCRIBED
                                                                     : REPORT_NONE;
}

static void read_item(const struct channel *channel G_GNUC_UNUSED, const json_t *item,
                      struct reports *reports)
{
    const char *record = item_text(item, "RecordType");
    if (!record) {
        reports_skip(reports, "an item has no RecordType");
        return;
    }
    const char *email = item_text(item, "Email");
    const char *type = item_text(item, "Type");
    g_autofree char *detail = detail_of(type, item_text(item, "Details"));
    struct report report = {
        .kind = kind_of_record(item, record, reports),
        .made_at = item_time(item, "ChangedAt"),
        .delivery = item_text(item, "Metadata.alertd"),
        .reference = item_text(item, "MessageID"),
        .address = email ? email : item_text(item, "Recipient"),
        .detail = detail,
        .is_dead_address =
            g_strcmp0(type, "HardBounce") == 0 || g_strcmp0(type, "BadEmailAddress") == 0,
    };
    if (report.kind == REPORT_START)
        reports_add_return(reports, report.address, report.made_at);
    else
        reports_add_mail(reports, report, NULL);
}

const struct report_format postmark_reports = {
    .read_item = read_item,
    .where = "at Postmark as the message stream's webhook",
    .tag = "X-PM-Metadata-alertd: ",
    .tag_end = "",
    .needs_reference = true,
};

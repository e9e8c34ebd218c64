/* Postmark's webhooks. */
#include "parsing.h"

static const struct term records[] = {
    {"Delivery", REPORT_DELIVERED}, {"SpamComplaint", REPORT_COMPLAINT}, {0}};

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
    {"Transient", REPORT_DELAYED},
    {"SpamComplaint", REPORT_COMPLAINT},
    {"Unsubscribe", REPORT_UNSUBSCRIBED},
    {0},
};

static enum report_kind kind_of_record(const json_t *item, const char *record)
{
    if (g_str_equal(record, "Bounce"))
        return kind_of(bounces, item_text(item, "Type"));
    if (!g_str_equal(record, "SubscriptionChange"))
        return kind_of(records, record);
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
        .kind = kind_of_record(item, record),
        .delivery = item_text(item, "Metadata.alertd"),
        .reference = item_text(item, "MessageID"),
        .address = email ? email : item_text(item, "Recipient"),
        .detail = detail,
        .is_dead_address =
            g_strcmp0(type, "HardBounce") == 0 || g_strcmp0(type, "BadEmailAddress") == 0,
    };
    reports_add_mail(reports, report, NULL);
}

const struct report_format postmark_reports = {
    .read_item = read_item,
    .where = "at Postmark as the message stream's webhook",
    .is_per_account = true,
    .tag = "X-PM-Metadata-alertd: ",
    .tag_end = "",
    .needs_reference = true,
};

/* alertd's own format, for `http` and `webhook`. */
#include "parsing.h"

static const struct term statuses[] = {
    {"delivered", REPORT_DELIVERED},       {"failed", REPORT_FAILED},
    {"unsubscribed", REPORT_UNSUBSCRIBED}, {"delayed", REPORT_DELAYED},
    {"pending", REPORT_DELAYED},           {0},
};

static void read_item(const struct channel *channel, const json_t *item, struct reports *reports)
{
    struct reply reply = {item_text(item, "from"), item_text(item, "text"),
                          .id = item_text(item, "id"), .may_be_national = true};
    if (channel->medium == MEDIUM_SMS && reply.from && reply.text && !item_at(item, "status")) {
        reports_add_reply(reports, channel, reply);
        return;
    }
    struct report report = {
        .kind = kind_of(statuses, item_text(item, "status")),
        .delivery = item_text(item, "delivery"),
        .address = item_text(item, "address"),
        .detail = item_text(item, "detail"),
        .is_dead_address = json_is_true(item_at(item, "dead_address")),
    };
    if (!report.delivery)
        reports_skip(reports, "delivery is missing, or not a string");
    else if (report.kind == REPORT_NONE)
        reports_skip(reports, "status is not delivered, failed, delayed or unsubscribed");
    else
        reports_add(reports, report);
}

const struct report_format json_reports = {
    .read_item = read_item,
    .where = "in the program that reports on this channel's messages",
};

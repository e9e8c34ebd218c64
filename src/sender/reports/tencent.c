/* Tencent Cloud's status and reply callbacks. */
#include "parsing.h"

static const struct term statuses[] = {{"SUCCESS", REPORT_DELIVERED}, {"FAIL", REPORT_FAILED}, {0}};

static void read_item(const struct channel *channel, const json_t *item, struct reports *reports)
{
    const char *nation = item_text(item, "nationcode");
    const char *mobile = item_text(item, "mobile");
    g_autofree char *number = mobile ? g_strconcat(nation ? nation : "", mobile, NULL) : NULL;
    enum report_kind kind = kind_of(statuses, item_text(item, "report_status"));
    if (number && kind != REPORT_NONE) {
        const char *code = item_text(item, "errmsg");
        g_autofree char *detail = detail_of(code, item_text(item, "description"));
        reports_add(reports, (struct report){kind, .reference = item_text(item, "sid"),
                                             .address = number, .detail = detail,
                                             .is_dead_address = is_dead_number_code(code)});
    } else if (number && item_text(item, "text")) {
        reports_add_reply(reports, channel,
                          (struct reply){number, item_text(item, "text"),
                                         .made_at = item_time(item, "time"),
                                         .takes_initials = true});
    } else {
        reports_skip(reports, "an item is neither a status nor a reply");
    }
}

const struct report_format tencent_reports = {
    .read_item = read_item,
    .reply_type = "application/json",
    .reply = "{\"result\":0,\"errmsg\":\"OK\"}",
    .where = "in Tencent Cloud's SMS console as the application's status and reply callbacks",
};

/* Aliyun's SmsReport and SmsUp pushes. */
#include "parsing.h"

#include <string.h>

/* "2026-01-05 09:00:00" in China; 0 for anything else. */
static wall_time time_of(const char *text)
{
    g_autofree char *zoned = g_strconcat(text ? text : "", "+08", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(zoned, NULL);
    return time ? g_date_time_to_unix(time) * SECOND : 0;
}

static void read_reply(const struct channel *channel, const json_t *item, const char *number,
                       struct reports *reports)
{
    bool is_mainland = strlen(number) == 11 && *number == '1';
    g_autofree char *from = g_strconcat(is_mainland ? "86" : "", number, NULL);
    reports_add_reply(reports, channel,
                      (struct reply){from, item_text(item, "content"),
                                     .made_at = time_of(item_text(item, "send_time")),
                                     .takes_initials = true});
}

static void read_item(const struct channel *channel, const json_t *item, struct reports *reports)
{
    const char *number = item_text(item, "phone_number");
    const json_t *success = item_at(item, "success");
    if (number && json_is_boolean(success)) {
        const char *code = item_text(item, "err_code");
        g_autofree char *detail = detail_of(code, item_text(item, "err_msg"));
        reports_add(reports, (struct report){
                                 .kind = json_is_true(success) ? REPORT_DELIVERED : REPORT_FAILED,
                                 .delivery = item_text(item, "out_id"),
                                 .reference = item_text(item, "biz_id"),
                                 .address = number,
                                 .detail = detail,
                                 .is_dead_address = is_dead_number_code(code),
                             });
    } else if (number && item_text(item, "content")) {
        read_reply(channel, item, number, reports);
    } else {
        reports_skip(reports, "an item is neither an SmsReport nor an SmsUp");
    }
}

const struct report_format aliyun_reports = {
    .read_item = read_item,
    .reply_type = "application/json",
    .reply = "{\"code\":0,\"msg\":\"ok\"}",
    .where = "in Aliyun's SMS console as the HTTP push address of SmsReport and of SmsUp",
};

#include "replies.h"

#include "alertd/message/payload.h"
#include "announce.h"

#include <inttypes.h>

#define RECEIVED "reply.received"

bool report_is_reply(const struct report *report)
{
    return report->kind == REPORT_STOP || report->kind == REPORT_START ||
           report->kind == REPORT_REPLY;
}

/* NULL if a repeat cannot be told from the same words sent again. */
static char *tag_of(const struct report *report)
{
    if (report->reference || !report->made_at)
        return g_strdup(report->reference);
    return g_strdup_printf("%" PRId64 " %s", report->made_at, report->text);
}

static char *event_of(const struct feedback *feedback, const struct report *report,
                      const struct replier *replier)
{
    if (!payload_is_wanted(feedback->config, RECEIVED))
        return NULL;
    json_t *fields =
        json_pack("{ss* ss ss ss}", "account", replier->account, "channel", feedback->channel->name,
                  "address", replier->address, "text", report->text);
    return payload_of_own_event(RECEIVED, ledger_now(feedback->ledger), 1, fields, NULL);
}

bool replies_record(const struct feedback *feedback, const struct report *reports, size_t count,
                    struct replier *repliers, GStringChunk *text, GError **error)
{
    for (size_t i = 0; i < count; i++)
        repliers[i] = report_is_reply(&reports[i])
                          ? (struct replier){reports[i].address, .alias = reports[i].alias}
                          : (struct replier){0};
    if (!ledger_find_repliers(feedback->ledger, repliers, count, text, error))
        return false;

    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct new_reply));
    for (size_t i = 0; i < count; i++) {
        if (reports[i].kind != REPORT_REPLY)
            continue;
        g_autofree char *tag = tag_of(&reports[i]);
        g_autofree char *event = event_of(feedback, &reports[i], &repliers[i]);
        struct new_reply reply = {
            .channel = feedback->channel->ledger_name,
            .address = repliers[i].address,
            .text = reports[i].text,
            .account = repliers[i].account,
            .tag = tag ? g_string_chunk_insert(text, tag) : NULL,
            .event = event ? g_string_chunk_insert(text, event) : NULL,
            .made_at = reports[i].made_at,
        };
        g_array_append_val(list, reply);
    }
    struct new_reply *replies = (void *)list->data;
    if (!ledger_keep_replies(feedback->ledger, replies, list->len, error))
        return false;
    /* The text stays out of the log, which `forget` cannot erase. */
    for (guint i = 0; i < list->len; i++)
        if (replies[i].is_kept)
            announce(feedback, (struct announcement){feedback->channel, REPORT_REPLY,
                                                     .account = replies[i].account,
                                                     .address = replies[i].address});
    return true;
}

/* Customers' replies by SMS. */
#include "parsing.h"
#include "reply_words.h"

#include "alertd/core/address.h"
#include "alertd/core/phrases.h"

#include <string.h>

static enum report_kind meaning_of(const struct channel *channel, struct reply reply)
{
    g_autofree char *stop = phrase_in_all_languages("reply.stop");
    g_autofree char *start = phrase_in_all_languages("reply.start");
    g_autofree char *all_stop = g_strjoin(",", stop, reply.takes_initials ? "t,n,r" : "",
                                          channel->feedback.stop_words, NULL);
    g_autofree char *all_start = g_strjoin(",", start, channel->feedback.start_words, NULL);
    return reply_meaning(reply.text, all_stop, all_start);
}

/* NULL unless it is one number. */
static char *read_phone(const char *prefix, const char *from, const char *country_code)
{
    g_autofree char *typed = g_strconcat(prefix, from, NULL);
    g_autofree char *clean = address_clean_phones(typed, country_code, NULL);
    return clean && !strstr(clean, ADDRESS_SEPARATOR) ? g_steal_pointer(&clean) : NULL;
}

void reports_add_reply(struct reports *reports, const struct channel *channel, struct reply reply)
{
    g_autofree char *text = reply.text ? g_strstrip(g_utf8_make_valid(reply.text, -1)) : NULL;
    reply.text = text;
    enum report_kind kind = reply.meaning ? reply.meaning
                            : text        ? meaning_of(channel, reply)
                                          : REPORT_REPLY;
    if (kind == REPORT_REPLY && (!text || !*text))
        return;

    /* Without its plus, 6465550143 is in New York or in New Zealand. The ledger knows which. */
    const char *from = reply.from ? reply.from : "";
    g_autofree char *abroad = read_phone("+", from + strspn(from, " +"), NULL);
    g_autofree char *at_home =
        reply.may_be_national ? read_phone("", from, channel->country_code) : NULL;
    if (!abroad && !at_home) {
        if (kind != REPORT_REPLY)
            reports_skip(reports, "a reply comes from no phone number that can be read");
        return;
    }
    /* The log shows the detail, and has no use for a signature. */
    g_autofree char *first_line = text ? g_strndup(text, strcspn(text, "\r\n")) : NULL;
    reports_add(reports,
                (struct report){kind, .reference = reply.id, .address = at_home ? at_home : abroad,
                                .alias = at_home ? abroad : NULL, .detail = first_line,
                                .text = text, .made_at = reply.made_at});
}

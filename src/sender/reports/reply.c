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

/* Carriers mostly give the international number without its plus. */
static char *clean_phone(const char *from, const char *country_code)
{
    if (strchr(from, ','))
        return NULL;
    g_autofree char *with_plus = g_strconcat("+", from + strspn(from, " +"), NULL);
    char *clean = address_clean_phones(with_plus, NULL, NULL);
    return clean ? clean : address_clean_phones(from, country_code, NULL);
}

void reports_add_reply(struct reports *reports, const struct channel *channel, struct reply reply)
{
    g_autofree char *text = reply.text ? g_strstrip(g_utf8_make_valid(reply.text, -1)) : NULL;
    reply.text = text;
    enum report_kind kind = reply.meaning ? reply.meaning
                            : text        ? meaning_of(channel, reply)
                                          : REPORT_REPLY;
    if (kind == REPORT_REPLY)
        return;

    g_autofree char *phone = reply.from ? clean_phone(reply.from, channel->country_code) : NULL;
    if (!phone) {
        reports_skip(reports, "a reply comes from no phone number that can be read");
        return;
    }
    /* The log shows the detail, and has no use for a signature. */
    g_autofree char *first_line = text ? g_strndup(text, strcspn(text, "\r\n")) : NULL;
    reports_add(reports,
                (struct report){kind, .reference = reply.id, .address = phone, .detail = first_line,
                                .text = text, .made_at = reply.made_at});
}

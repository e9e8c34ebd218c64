#include "match.h"

#include <string.h>

#define COUNTRY_CODE_MAX 3 /* digits */

static bool speaks_for(const struct channel *reporter, const struct channel *sender)
{
    if (!sender || reporter == sender)
        return sender != NULL;
    const struct report_format *format = reporter->feedback.reports;
    return format && reporter->descriptor->reports_by_account &&
           format == sender->feedback.reports &&
           g_strcmp0(reporter->feedback.secret, sender->feedback.secret) == 0;
}

/* A channel's secret gives no say over other channels' messages. */
static bool is_heard(const struct feedback *feedback, const struct channel *channel,
                     const struct reported *delivery)
{
    if (feedback->way == WAY_MAIL)
        return channel->medium == MEDIUM_EMAIL;
    return speaks_for(feedback->channel, channel) ||
           speaks_for(feedback->channel, channel->fallback) ||
           speaks_for(feedback->channel,
                      config_channel_in_ledger(feedback->config, delivery->carrier));
}

static char *without(const char *text, const char *unwanted)
{
    GString *rest = g_string_new(NULL);
    for (; *text; text++)
        if (!strchr(unwanted, *text))
            g_string_append_c(rest, *text);
    return g_string_free(rest, false);
}

/* Providers drop the plus, put 00 in its place, or leave out the country. */
static bool is_same_phone(const char *ours, const char *theirs)
{
    g_autofree char *digits = without(theirs, "+ -()");
    const char *number = digits + strspn(digits, "0");
    return g_str_has_suffix(ours, number) && strlen(number) + COUNTRY_CODE_MAX + 1 >= strlen(ours);
}

/* Servers add brackets, drop quotes and change case. */
static bool is_same_mailbox(const char *ours, const char *theirs)
{
    g_autofree char *one = without(ours, "<>\"\\ ");
    g_autofree char *other = without(theirs, "<>\"\\ ");
    return g_ascii_strcasecmp(one, other) == 0;
}

static bool is_same_address(enum medium medium, const char *ours, const char *theirs)
{
    if (!theirs)
        return false;
    if (medium == MEDIUM_SMS)
        return is_same_phone(ours, theirs);
    return medium == MEDIUM_EMAIL ? is_same_mailbox(ours, theirs) : g_str_equal(ours, theirs);
}

/* A report without an address is about the one that has its reference, or else about them all. */
static uint64_t places_named(const struct report *report, const struct reported *delivery,
                             enum medium medium)
{
    uint64_t named = 0;
    uint64_t referred = 0;
    for (size_t i = 0; i < delivery->address_count; i++) {
        const struct reported_address *to = &delivery->addresses[i];
        if (!to->address || !report->address ||
            is_same_address(medium, to->address, report->address) ||
            is_same_address(medium, to->address, report->alias))
            named |= UINT64_C(1) << i;
        if (report->reference && g_strcmp0(to->reference, report->reference) == 0)
            referred |= UINT64_C(1) << i;
    }
    return !report->address && referred ? referred : named;
}

static bool is_listed(const char *list, const char *mailbox)
{
    g_auto(GStrv) members = g_strsplit(list, ADDRESS_SEPARATOR, -1);
    for (char **member = members; *member; member++)
        if (is_same_address(MEDIUM_EMAIL, *member, mailbox))
            return true;
    return false;
}

/* A mail's report may name a forwarder's target, a pipe, or nobody. That is our one recipient,
 * unless a copy went to `bcc`, which has the same Message-ID and the same To. */
static uint64_t places_of_mail(const struct report *report, const struct reported *delivery,
                               const char *bcc)
{
    if (!bcc && delivery->address_count == 1)
        return 1;
    struct report named = *report;
    if (bcc && is_listed(bcc, report->address))
        named.alias = NULL;
    return places_named(&named, delivery, MEDIUM_EMAIL);
}

/* News of a failure must not end the retries of a message that is known not to have left. */
static bool may_have_left(const struct report *report, const struct reported *delivery)
{
    if (g_str_equal(delivery->status, "failed"))
        return false;
    return delivery->is_in_doubt || g_str_equal(delivery->status, "sent") ||
           (delivery->attempted_at && report->kind != REPORT_FAILED);
}

struct match match_report(const struct feedback *feedback, const struct report *report,
                          const struct reported *delivery)
{
    /* The provider's id reaches the ledger only when the send is settled. */
    if (!delivery)
        return (struct match){.fate = report->reference ? FATE_UNMATCHED : FATE_FOREIGN};
    const struct channel *channel = config_channel_in_ledger(feedback->config, delivery->channel);
    if (!channel || !is_heard(feedback, channel, delivery) || !may_have_left(report, delivery))
        return (struct match){.fate = FATE_FOREIGN};

    /* A changed address, and how one of a list fared, are stored only at settle. */
    const struct channel *carrier = config_channel_in_ledger(feedback->config, delivery->carrier);
    const char *bcc = carrier && carrier->bcc ? carrier->bcc : channel->bcc;
    uint64_t places = channel->medium == MEDIUM_EMAIL
                          ? places_of_mail(report, delivery, bcc)
                          : places_named(report, delivery, channel->medium);
    if (delivery->is_leased && (!places || delivery->address_count > 1))
        return (struct match){.fate = FATE_EARLY};
    if (!places)
        return (struct match){.fate = FATE_FOREIGN};
    bool is_open = report->kind == REPORT_FAILED && delivery->has_outcomes && delivery->is_waiting;
    return (struct match){is_open ? FATE_OPEN : FATE_COUNTED, channel, places};
}

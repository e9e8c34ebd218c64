#include "timeline.h"

#include "alertd/config/opt_outs.h"
#include "alertd/ops/episode_channels.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "figures.h"
#include "vocabulary.h"

struct entry {
    wall_time at;
    const char *tone, *title, *detail;
    const char *delivery; /* or NULL */

    /* Which episode it is part of. */
    const char *origin; /* NULL for any rule's */
    wall_time anchor;   /* 0 for `at` */
};

struct timeline {
    struct page *page;
    GArray *entries;
};

struct timeline *timeline_new(struct page *page)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){page, g_array_new(false, false, sizeof(struct entry))};
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_array_unref(timeline->entries);
    g_free(timeline);
}

/* Of two at the same time, the one that is added later counts as later. */
static void add(struct timeline *timeline, struct entry entry)
{
    if (entry.at)
        g_array_append_val(timeline->entries, entry);
}

static const char *join(struct page *page, const char *first, const char *second)
{
    if (text_or(first, NULL) && text_or(second, NULL))
        return page_printf(page, "%s · %s", first, second);
    return text_or(first, second);
}

/* How the last attempt went, or how the delivery ended without one. */
static struct entry outcome_of(struct page *page, const struct delivery_report *delivery,
                               const char *channel)
{
    struct term term = status_term(page, delivery->status);
    struct entry entry = {delivery->done_at ? delivery->done_at : delivery->attempted_at, term.tone,
                          .detail = page_reason(page, delivery->reply), .delivery = delivery->id};
    const char *attempts = page_number(page, delivery->attempts);
    if (!g_str_equal(delivery->status, "sent"))
        entry.title = say(page, "{1} on {2}. {3}", term.label, channel, term.meaning);
    else if (delivery->address)
        entry.title = say(page, "Sent by {1} to {2}", channel, delivery->address);
    else
        entry.title = say(page, "Sent by {1}", channel);
    if (delivery->attempts > 1)
        entry.detail = join(page, say(page, "{1} attempts", attempts), entry.detail);
    return entry;
}

/* "Sent" alone would hide that some addresses of a list got nothing. */
static void add_unreached(struct timeline *timeline, const struct delivery_report *delivery)
{
    struct page *page = timeline->page;
    const GArray *list = delivery->recipients;
    for (unsigned i = 0; list->len > 1 && g_str_equal(delivery->status, "sent") && i < list->len;
         i++) {
        const struct recipient_report *one = &g_array_index(list, struct recipient_report, i);
        bool was_sent = g_str_equal(one->status, "sent");
        struct term term = delivery_term(page, one->status, one->remote_state);
        if (!was_sent || g_strcmp0(one->remote_state, "failed") == 0)
            add(timeline,
                (struct entry){was_sent ? delivery->remote_at : delivery->done_at, term.tone,
                               say(page, "It has not reached {1}. {2}", one->address, term.meaning),
                               was_sent ? NULL : page_reason(page, one->reply),
                               .delivery = delivery->id});
    }
}

static void add_attempts(struct timeline *timeline, const struct delivery_report *delivery)
{
    struct page *page = timeline->page;
    for (unsigned i = 0; i < delivery->earlier_attempts->len; i++) {
        const struct attempt_report *attempt =
            &g_array_index(delivery->earlier_attempts, struct attempt_report, i);
        const char *title =
            say(page, "Attempt {1} by {2} did not get through", page_number(page, attempt->number),
                names_show_channel(page->config, text_or(attempt->carrier, delivery->channel)));
        add(timeline,
            (struct entry){attempt->at, WARY, title,
                           join(page, attempt->address, page_reason(page, attempt->reply)),
                           .delivery = delivery->id});
    }
}

static void add_report(struct timeline *timeline, const struct delivery_report *delivery,
                       const char *channel)
{
    struct page *page = timeline->page;
    struct entry entry = {delivery->remote_at, PLAIN,
                          say(page, "The provider of {1} has no final word yet", channel),
                          delivery->remote_detail, .delivery = delivery->id};
    if (g_strcmp0(delivery->remote_state, "delivered") == 0) {
        entry.tone = GOOD;
        entry.title = say(page, "It arrived by {1}, says the provider", channel);
    } else if (g_strcmp0(delivery->remote_state, "failed") == 0) {
        entry.tone = BAD;
        entry.title = say(page, "It did not arrive by {1}, says the provider", channel);
    }
    add(timeline, entry);
}

void timeline_add_delivery(struct timeline *timeline, const struct delivery_report *delivery)
{
    struct page *page = timeline->page;
    const char *origin = names_show_origin(page->config, delivery->origin);
    const char *channel = names_show_channel(page->config, delivery->channel);
    const char *carrier = names_show_channel(page->config, delivery->carrier);
    const char *level = page_level(page, delivery->level);
    unsigned first = timeline->entries->len;
    const char *cause =
        delivery->escalated_from
            ? say(page, "{1} could not reach the customer, so a message was queued for {2}",
                  names_show_channel(page->config, delivery->escalated_from), channel)
            : say(page, "{1} queued a message for {2}", origin, channel);
    add(timeline, (struct entry){delivery->created_at, PLAIN, cause,
                                 join(page,
                                      figures_in_words(page, delivery->origin, delivery->balance,
                                                       delivery->threshold),
                                      level),
                                 .delivery = delivery->id});
    add_attempts(timeline, delivery);
    add(timeline, outcome_of(page, delivery, carrier ? carrier : channel));
    add_unreached(timeline, delivery);
    add_report(timeline, delivery, carrier ? carrier : channel);
    for (unsigned i = first; i < timeline->entries->len; i++) {
        struct entry *entry = &g_array_index(timeline->entries, struct entry, i);
        entry->origin = delivery->origin;
        entry->anchor = episode_time_of(delivery);
    }
}

void timeline_add_skip(struct timeline *timeline, const struct skip_report *skip)
{
    struct page *page = timeline->page;
    struct term term = verdict_term(page, skip->verdict);
    const char *detail = join(page, names_show_origin(page->config, skip->origin),
                              figures_in_words(page, skip->origin, skip->balance, skip->threshold));
    if (g_str_has_prefix(skip->verdict, "bad_"))
        detail = join(page, detail, page_reason(page, skip->reason));
    if (skip->until)
        detail = join(page, detail, say(page, "until {1}", page_time(page, skip->until)));
    add(timeline, (struct entry){skip->since, WARY,
                                 say(page, "Nothing goes by {1}. {2}",
                                     names_show_channel(page->config, skip->channel), term.meaning),
                                 .detail = detail, .origin = skip->origin});
}

static const char *mute_phrase(const char *reason)
{
    if (g_str_equal(reason, "operator"))
        return PHRASE("Muted on {1} by staff");
    if (g_str_equal(reason, "stop"))
        return PHRASE("The customer replied STOP on {1}");
    if (g_str_equal(reason, "complaint"))
        return PHRASE("The customer reported {1} as spam");
    return PHRASE("The customer opted out of {1}");
}

static const char *with_terms(struct page *page, const char *sentence, const char *topic,
                              wall_time until)
{
    const char *name = config_topic_name(page->config, topic);
    return join(page, join(page, sentence, name ? say(page, "only the topic {1}", name) : NULL),
                until ? say(page, "until {1}", page_time(page, until)) : NULL);
}

const char *mute_sentence(struct page *page, const struct mute_report *mute)
{
    const char *channel = names_show_channel(page->config, mute->channel);
    const char *who = say(page, mute_phrase(mute->reason), channel);
    return with_terms(page, join(page, who, mute->address), mute->topic, mute->until);
}

void timeline_add_mute(struct timeline *timeline, const struct mute_report *mute)
{
    /* An operator's mute is among the actions, with a name. */
    if (!g_str_equal(mute->reason, "operator"))
        add(timeline,
            (struct entry){mute->since, WARY, .title = mute_sentence(timeline->page, mute)});
}

void timeline_add_reply(struct timeline *timeline, const struct reply_report *reply)
{
    struct page *page = timeline->page;
    const char *title = say(page, "The customer replied on {1}: “{2}”",
                            names_show_channel(page->config, reply->channel), reply->text);
    add(timeline, (struct entry){reply->at, PLAIN, title, .detail = reply->address});
}

void timeline_add_action(struct timeline *timeline, const struct action_report *action)
{
    static const struct {
        const char *command, *phrase;
        bool is_on_delivery;
    } deeds[] = {
        {"mute", PHRASE("{1} muted {2}"), false},
        {"unmute", PHRASE("{1} lifted the mute on {2}"), false},
        {"reset", PHRASE("{1} reset the cooldowns {2}"), false},
        {"retry", PHRASE("{1} asked for another try"), true},
        {"cancel", PHRASE("{1} cancelled a message"), true},
        {"forget", PHRASE("{1} erased the account's past"), false},
        {NULL, PHRASE("{1} ran {3} {2}"), false},
    };
    size_t i = 0;
    while (deeds[i].command && !g_str_equal(deeds[i].command, action->command))
        i++;
    struct page *page = timeline->page;
    const char *title = say(page, deeds[i].phrase, action->who,
                            names_show_channel(page->config, action->target), action->command);
    add(timeline,
        (struct entry){action->at, PLAIN, with_terms(page, title, action->topic, action->until),
                       .delivery = deeds[i].is_on_delivery ? action->target : NULL});
}

struct timeline *timeline_take_episode(struct timeline *timeline,
                                       const struct episode_report *episode)
{
    struct page *page = timeline->page;
    struct timeline *part = timeline_new(page);
    add(part, (struct entry){episode->due_at, PLAIN, .title = say(page, "A scan found it due")});
    add(part, (struct entry){episode->ran_out_at, BAD, .title = say(page, "It ran out")});
    unsigned kept = 0;
    for (unsigned i = 0; i < timeline->entries->len; i++) {
        struct entry entry = g_array_index(timeline->entries, struct entry, i);
        if (episode_covers(episode, entry.origin, entry.anchor ? entry.anchor : entry.at))
            add(part, entry);
        else
            g_array_index(timeline->entries, struct entry, kept++) = entry;
    }
    g_array_set_size(timeline->entries, kept);
    add(part, (struct entry){
                  episode->ended_at, GOOD,
                  .title = say(page, "It was topped up, or is no longer due for another reason")});
    return part;
}

bool timeline_is_empty(const struct timeline *timeline)
{
    return timeline->entries->len == 0;
}

static int by_time(const void *left, const void *right)
{
    wall_time first = ((const struct entry *)left)->at;
    wall_time second = ((const struct entry *)right)->at;
    return (first > second) - (first < second);
}

void timeline_show(struct timeline *timeline, bool has_links)
{
    struct page *page = timeline->page;
    if (timeline_is_empty(timeline))
        return;
    g_array_sort(timeline->entries, by_time);
    html(page->out, "<ol class='timeline'>");
    for (unsigned i = timeline->entries->len; i-- > 0;) {
        const struct entry *entry = &g_array_index(timeline->entries, struct entry, i);
        html(page->out, "<li class='%s'>", entry->tone);
        show_link(page, has_links ? delivery_link(page, entry->delivery) : NULL, entry->title);
        show_detail(page, join(page, page_time(page, entry->at), entry->detail));
        html(page->out, "</li>");
    }
    html(page->out, "</ol>");
}

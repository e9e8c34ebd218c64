#include "episode.h"

#include "alertd/ops/episode_channels.h"
#include "alertd/ops/names.h"
#include "timeline.h"
#include "vocabulary.h"

#define MOST_EPISODES 10

static const char *headline(struct page *page, const struct episode_report *episode)
{
    const char *due = page_time(page, episode->due_at);
    if (episode->why_not && episode->ran_out_at)
        return say(page, "Ran out at {1}, with no warning before",
                   page_time(page, episode->ran_out_at));
    if (episode->why_not)
        return episode->ended_at ? say(page, "Not warned when it was last due, from {1}", due)
                                 : say(page, "Due since {1}, and not warned yet", due);
    const char *warned = page_time(page, episode->warned_at);
    if (episode->ran_out_at)
        return say(page, "Warned at {1}, {2} before it ran out", warned,
                   page_length(page, episode->ran_out_at - episode->warned_at));
    return episode->ended_at ? say(page, "Warned at {1}, when it was last due", warned)
                             : say(page, "Warned at {1}", warned);
}

static const char *tone_of(const struct episode_report *episode)
{
    if (!episode->why_not)
        return GOOD;
    return episode->ran_out_at ? BAD : WARY;
}

static void show_part(struct page *page, const struct channel *channel, struct channel_part part)
{
    const struct delivery_report *delivery = part.delivery;
    bool is_skip_later = !delivery || (part.skip && part.skip->since > episode_time_of(delivery));
    struct term term = is_skip_later
                           ? verdict_term(page, part.skip->verdict)
                           : delivery_term(page, delivery->status, delivery->remote_state);
    html(page->out, "<p><b>%s</b> · %s</p>", channel->name, term.meaning);
}

void show_answer(struct page *page, const struct explanation *explanation, const GArray *deliveries)
{
    const struct episode_report *episode = episode_in_question(explanation);
    if (!episode) {
        show_notice(page, PLAIN, say(page, "No time at which it was due is on record"), NULL,
                    say(page, "Each rule below says how the account stands now."));
        return;
    }
    html(page->out, "<div class='notice %s'><strong>%s</strong>", tone_of(episode),
         headline(page, episode));
    if (episode->why_not)
        html(page->out, "<p>%s</p>", cause_term(page, episode->why_not).meaning);
    const struct rule *rule = config_rule_in_ledger(page->config, episode->origin);
    for (size_t i = 0; rule && i < rule->channel_count; i++) {
        const struct channel *channel = rule->channels[i].channel;
        struct channel_part part = episode_channel_part(explanation, episode, channel, deliveries);
        if (part.delivery || part.skip)
            show_part(page, channel, part);
    }
    html(page->out, "</div>");
}

static void add_all(struct timeline *timeline, const struct explanation *explanation,
                    const GArray *deliveries)
{
    for (unsigned i = deliveries->len; i-- > 0;)
        timeline_add_delivery(timeline, &g_array_index(deliveries, struct delivery_report, i));
    for (unsigned i = 0; i < explanation->skips->len; i++)
        timeline_add_skip(timeline, &g_array_index(explanation->skips, struct skip_report, i));
    for (unsigned i = 0; i < explanation->mutes->len; i++)
        timeline_add_mute(timeline, &g_array_index(explanation->mutes, struct mute_report, i));
    for (unsigned i = explanation->replies->len; i-- > 0;)
        timeline_add_reply(timeline, &g_array_index(explanation->replies, struct reply_report, i));
    for (unsigned i = explanation->actions->len; i-- > 0;)
        timeline_add_action(timeline,
                            &g_array_index(explanation->actions, struct action_report, i));
}

static void show_episode(struct page *page, const struct episode_report *episode,
                         struct timeline *all)
{
    const char *rule = names_show_origin(page->config, episode->origin);
    html(page->out, "<section class='card'><header><h2>%s</h2>",
         say(page, "{1}, from {2}", rule, page_time(page, episode->due_at)));
    struct term cause = episode->why_not ? cause_term(page, episode->why_not) : (struct term){0};
    show_badge(page, tone_of(episode),
               cause.label ? say(page, "Not warned: {1}", cause.label) : say(page, "Warned"));
    html(page->out, "</header>");
    if (cause.meaning)
        html(page->out, "<div class='part'><p>%s</p></div>", cause.meaning);
    OWNED(timeline) timeline = timeline_take_episode(all, episode);
    timeline_show(timeline, true);
    card_close(page);
}

void show_episodes(struct page *page, const struct explanation *explanation,
                   const GArray *deliveries)
{
    OWNED(timeline) timeline = timeline_new(page);
    add_all(timeline, explanation, deliveries);
    unsigned count = MIN(explanation->episodes->len, MOST_EPISODES);
    for (unsigned i = 0; i < count; i++)
        show_episode(page, &g_array_index(explanation->episodes, struct episode_report, i),
                     timeline);
    if (count > 0 && timeline_is_empty(timeline))
        return;
    card_open(page, count ? say(page, "At other times") : say(page, "Timeline"),
              say(page, "Newest first"));
    if (timeline_is_empty(timeline))
        show_empty(
            page, say(page, "Nothing has happened yet"),
            say(page,
                "Alerts, and the reasons why none was sent, appear here once the account is due."));
    timeline_show(timeline, true);
    card_close(page);
}

#include "alertd/ops/episode_channels.h"

static bool has_arrived(const struct delivery_report *delivery)
{
    return g_str_equal(delivery->status, "sent") &&
           g_strcmp0(delivery->remote_state, "failed") != 0;
}

/* A message that a top-up called off may end long after the episode that it waited in. */
wall_time episode_time_of(const struct delivery_report *delivery)
{
    if (!delivery->done_at)
        return MAX(delivery->created_at, delivery->attempted_at);
    return g_str_equal(delivery->status, "cancelled") ? delivery->created_at : delivery->done_at;
}

bool episode_covers(const struct episode_report *episode, const char *origin, wall_time at)
{
    return (!origin || g_str_equal(origin, episode->origin)) && at >= episode->due_at &&
           (!episode->ended_at || at < episode->ended_at);
}

struct channel_part episode_channel_part(const struct explanation *explanation,
                                         const struct episode_report *episode,
                                         const struct channel *channel, const GArray *deliveries)
{
    struct channel_part part = {0};
    for (unsigned i = 0; i < deliveries->len; i++) {
        const struct delivery_report *each = &g_array_index(deliveries, struct delivery_report, i);
        if (g_str_equal(each->channel, channel->ledger_name) &&
            episode_covers(episode, each->origin, episode_time_of(each)) &&
            (!part.delivery || has_arrived(each)))
            part.delivery = each;
    }
    if (part.delivery && has_arrived(part.delivery))
        return part;
    for (unsigned i = 0; !part.skip && i < explanation->skips->len; i++) {
        const struct skip_report *skip = &g_array_index(explanation->skips, struct skip_report, i);
        if (g_str_equal(skip->channel, channel->ledger_name) &&
            episode_covers(episode, skip->origin, skip->since))
            part.skip = skip;
    }
    return part;
}

static int urgency(const struct episode_report *episode)
{
    return episode->ended_at ? 0 : 1 + (episode->why_not != NULL);
}

const struct episode_report *episode_in_question(const struct explanation *explanation)
{
    const struct episode_report *found = NULL;
    for (unsigned i = 0; i < explanation->episodes->len; i++) {
        const struct episode_report *each =
            &g_array_index(explanation->episodes, struct episode_report, i);
        if (!found || urgency(each) > urgency(found))
            found = each;
    }
    return found;
}

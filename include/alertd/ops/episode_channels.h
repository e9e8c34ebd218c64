/* What each channel did in an episode. Pure; the answers borrow from the arguments. */
#pragma once

#include "alertd/ops/explain.h"

/* Both are NULL if the channel had no part in it. */
struct channel_part {
    const struct delivery_report *delivery; /* the first that arrived, or else the last */
    const struct skip_report *skip;         /* the last, unless a message arrived */
};

/* `deliveries` are the account's, newest first. */
struct channel_part episode_channel_part(const struct explanation *explanation,
                                         const struct episode_report *episode,
                                         const struct channel *channel, const GArray *deliveries);

/* The one that answers "was this customer warned?": an open one before one that has ended, and of
 * the open ones, one without a warning. NULL if there is none. */
const struct episode_report *episode_in_question(const struct explanation *explanation);

/* The time by which a delivery belongs to an episode. */
wall_time episode_time_of(const struct delivery_report *delivery);
/* Whether something that this rule did then is part of the episode. Any rule will do for NULL. */
bool episode_covers(const struct episode_report *episode, const char *origin, wall_time at);

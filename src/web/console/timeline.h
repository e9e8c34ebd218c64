/* What happened, in plain words and in the order of time. */
#pragma once

#include "alertd/store/ledger_episodes.h"
#include "alertd/store/ledger_replies.h"
#include "alertd/store/ledger_reports.h"
#include "page.h"

struct timeline;

/* Borrows the page, and the text of all that is added. */
struct timeline *timeline_new(struct page *page);
void timeline_free(struct timeline *timeline);
DEFINE_OWNED(timeline)

/* Its queueing, its attempts, its end and the provider's report. */
void timeline_add_delivery(struct timeline *timeline, const struct delivery_report *delivery);
void timeline_add_skip(struct timeline *timeline, const struct skip_report *skip);
void timeline_add_mute(struct timeline *timeline, const struct mute_report *mute);
void timeline_add_reply(struct timeline *timeline, const struct reply_report *reply);
void timeline_add_action(struct timeline *timeline, const struct action_report *action);

/* Moves what belongs to the episode into a new timeline, which also tells how it began and ended.
 */
struct timeline *timeline_take_episode(struct timeline *timeline,
                                       const struct episode_report *episode);

bool timeline_is_empty(const struct timeline *timeline);
/* Newest first. With `has_links`, a delivery's entries lead to its page. */
void timeline_show(struct timeline *timeline, bool has_links);

/* Who muted it, and until when. */
const char *mute_sentence(struct page *page, const struct mute_report *mute);

#include "alertd/feedback/record.h"

#include "alertd/feedback/apply.h"
#include "early.h"

bool feedback_record(const struct feedback *feedback, const struct reports *reports,
                     unsigned *foreign, GError **error)
{
    unsigned all_dropped = 0;
    for (size_t done = 0; done < reports->list->len; done += FEEDBACK_BATCH) {
        const struct report *batch = &g_array_index(reports->list, struct report, done);
        size_t count = MIN(FEEDBACK_BATCH, reports->list->len - done);
        enum fate fates[FEEDBACK_BATCH];
        unsigned dropped = 0;
        if (!feedback_try(feedback, batch, count, fates, error) ||
            !early_keep(feedback, batch, count, fates, &dropped, error))
            return false;
        all_dropped += dropped;
        for (size_t i = 0; i < count; i++)
            *foreign += fates[i] == FATE_FOREIGN;
    }
    if (all_dropped > 0)
        LOG(LEVEL_WARN, "feedback_ignored", TEXT("channel", feedback->channel->name),
            NUMBER("count", all_dropped),
            TEXT("reason", "they match no delivery yet, and too many others wait for one"));
    if (reports->unreadable > 0)
        LOG(LEVEL_WARN, "feedback_ignored", TEXT("channel", feedback->channel->name),
            NUMBER("count", reports->unreadable), TEXT("reason", reports->problem));
    return true;
}

#include "janitor.h"

#include "alertd/delivery/ending.h"
#include "alertd/message/payload.h"
#include "alertd/store/ledger_admin.h"
#include "alertd/store/ledger_upkeep.h"

#include <poll.h>

#define INTERVAL HOUR
#define ORPHAN_REASON "its rule, route or channel is in no daemon's config"

/* The caller frees it. NULL if there is none, or if no route wants it. */
static char *event_of(const struct runtime *runtime, const struct orphan *orphan)
{
    const struct config *config = runtime->config;
    const char *type = ending_event_type((struct next_step){orphan->status, .is_final = true});
    if (orphan->status == STATUS_SENT || !payload_is_wanted(config, type))
        return NULL;
    const struct channel *channel = config_channel_in_ledger(config, orphan->channel);
    struct ending ending = {
        .delivery = orphan->id,
        .origin = orphan->origin,
        .account = orphan->account,
        .channel = channel ? channel->name : orphan->channel,
        .level = orphan->level,
        .status = orphan->status,
        .reply = ORPHAN_REASON,
    };
    json_t *fields = ending_fields(config, &ending);
    if (orphan->customer)
        json_object_set_new(fields, "customer", json_string(orphan->customer));
    return payload_of_own_event(type, ledger_now(runtime->ledger), 1, fields, NULL);
}

/* Returns how many it ended. */
static int64_t end_some_orphans(struct runtime *runtime)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    g_autoptr(GArray) orphans = ledger_orphans(runtime->ledger, text, NULL);
    if (!orphans || orphans->len == 0)
        return 0;
    for (guint i = 0; i < orphans->len; i++) {
        struct orphan *orphan = &g_array_index(orphans, struct orphan, i);
        g_autofree char *event = event_of(runtime, orphan);
        orphan->event = event ? g_string_chunk_insert(text, event) : NULL;
    }
    int64_t ended = 0;
    ledger_end_orphans(runtime->ledger, orphans, ORPHAN_REASON, &ended, NULL);
    latch_set(runtime->own_events);
    return ended;
}

/* The next heartbeat tells of whatever this leaves. */
static void work_bulk(struct runtime *runtime)
{
    while (latch_is_set(runtime->bulk_work)) {
        instant began = clock_now();
        struct bulk_progress progress;
        if (!ledger_work_bulk(runtime->ledger, &progress, NULL) || progress.done == 0 ||
            !runtime_pause(runtime, clock_now() - began))
            latch_clear(runtime->bulk_work);
    }
}

static bool await_next_round(struct runtime *runtime)
{
    struct deadline next = deadline_after(INTERVAL, runtime->stop);
    while (deadline_wait(next, latch_fd(runtime->bulk_work), POLLIN, NULL) &&
           !latch_is_set(runtime->stop))
        work_bulk(runtime);
    return !latch_is_set(runtime->stop);
}

void janitor_tidy(struct runtime *runtime)
{
    struct pruning pruning = {0};
    int64_t orphans = 0;
    for (bool has_more = true; has_more;) {
        work_bulk(runtime);
        instant began = clock_now();
        if (!pruning.is_done) {
            has_more = ledger_prune(runtime->ledger, runtime->config->postgres.keep_history,
                                    &pruning, NULL);
        } else {
            int64_t ended = end_some_orphans(runtime);
            orphans += ended;
            has_more = ended > 0;
        }
        /* Resting as long as it worked leaves the database to those who need it. */
        has_more = has_more && runtime_pause(runtime, clock_now() - began);
    }
    if (pruning.removed > 0 || orphans > 0)
        LOG(orphans > 0 ? LEVEL_WARN : LEVEL_INFO, "prune", NUMBER("removed", pruning.removed),
            NUMBER("orphans", orphans));
}

void *janitor_run(void *argument)
{
    struct runtime *runtime = argument;
    janitor_tidy(runtime);
    while (await_next_round(runtime))
        if (ledger_enrol(runtime->ledger, runtime->config, false, NULL, NULL))
            janitor_tidy(runtime);
    return NULL;
}

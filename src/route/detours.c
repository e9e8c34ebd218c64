#include "detours.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"

#include <poll.h>
#include <string.h>

/* How long other events wait for a detour to finish its batch, from when it began. */
#define PATIENCE SECOND
/* A failure is forgotten once no event has needed the detour for this long. Not sooner, because
 * another daemon may have had them in hand during a round. */
#define FORGET_FAILURE_AFTER (3 * SECOND)

struct detour {
    char *rules;

    /* The thread's, while it runs. */
    struct routing routing;
    struct inbound *inbounds;
    size_t count;
    millis took;
    struct latch *ended;

    pthread_t thread;
    void *owner; /* NULL while it is idle */
    instant began, needed_at;
    bool was_slow;
    char *failure; /* of the last batch */
    instant retry_at;
    instant behind_since; /* when events began to wait for it; 0 if none does */
    bool has_left_behind; /* in this round, it has not taken an event that had waited */
};

struct detours {
    struct runtime *runtime;
    struct timers *timers;
    const char *peer;
    GPtrArray *all;
};

static void detour_free(void *element)
{
    struct detour *detour = element;
    gate_free(detour->routing.gate);
    latch_free(detour->ended);
    g_free(detour->failure);
    g_free(detour->rules);
    g_free(detour);
}

struct detours *detours_new(struct runtime *runtime, struct timers *timers, const char *peer)
{
    struct detours *detours = g_new(struct detours, 1);
    *detours = (struct detours){runtime, timers, peer, g_ptr_array_new_with_free_func(detour_free)};
    return detours;
}

void detours_free(struct detours *detours)
{
    /* The next engine may never have this detour, and so could never end its outage. */
    for (guint i = 0; i < detours->all->len; i++)
        outage_forget(detours->peer, ((struct detour *)detours->all->pdata[i])->rules);
    g_ptr_array_unref(detours->all);
    g_free(detours);
}

struct detour *detours_get(struct detours *detours, const char *rules)
{
    for (guint i = 0; i < detours->all->len; i++)
        if (strcmp(((struct detour *)detours->all->pdata[i])->rules, rules) == 0)
            return detours->all->pdata[i];
    struct runtime *runtime = detours->runtime;
    struct detour *detour = g_new0(struct detour, 1);
    detour->rules = g_strdup(rules);
    detour->routing =
        routing_of(runtime, detours->timers, gate_new(runtime->prefix, runtime->stop));
    detour->ended = latch_new();
    g_ptr_array_add(detours->all, detour);
    return detour;
}

static void fall_behind(struct detour *detour, instant since)
{
    if (!detour->behind_since)
        detour->behind_since = since;
}

bool detour_admits(struct detour *detour, bool have_waited)
{
    detour->needed_at = clock_now();
    if (!detour->owner && detour->needed_at >= detour->retry_at &&
        (have_waited || !detour->behind_since))
        return true;
    fall_behind(detour, detour->owner ? detour->began : detour->needed_at);
    detour->has_left_behind |= have_waited;
    return false;
}

static void *run(void *argument)
{
    struct detour *detour = argument;
    g_autoptr(GError) error = NULL;
    if (!router_route(&detour->routing, detour->inbounds, detour->count, &error)) {
        inbounds_clear(detour->inbounds, detour->count);
        for (size_t i = 0; i < detour->count; i++)
            detour->inbounds[i].postponement = g_strdup(error->message);
    }
    detour->took = clock_now() - detour->began;
    latch_set(detour->ended);
    return NULL;
}

void detour_start(struct detour *detour, struct inbound *inbounds, size_t count, void *owner)
{
    detour->inbounds = inbounds;
    detour->count = count;
    detour->owner = owner;
    detour->began = clock_now();
    latch_clear(detour->ended);
    detour->thread = thread_start("detour", run, detour);
}

static void *join(struct detour *detour)
{
    pthread_join(detour->thread, NULL);
    detour->was_slow = detour->took > PATIENCE;
    g_clear_pointer(&detour->failure, g_free);
    for (size_t i = 0; !detour->failure && i < detour->count; i++)
        detour->failure = g_strdup(detour->inbounds[i].postponement);
    if (detour->failure) {
        detour->needed_at = clock_now();
        detour->retry_at = detour->needed_at + PAUSE_AFTER_FAILURE;
        fall_behind(detour, detour->began);
    }
    return g_steal_pointer(&detour->owner);
}

void *detour_await(struct detour *detour)
{
    if (!detour->was_slow)
        deadline_wait((struct deadline){.at = detour->began + PATIENCE}, latch_fd(detour->ended),
                      POLLIN, NULL);
    return latch_is_set(detour->ended) ? join(detour) : NULL;
}

static void *join_any(struct detours *detours, bool only_ended)
{
    for (guint i = 0; i < detours->all->len; i++) {
        struct detour *detour = detours->all->pdata[i];
        if (detour->owner && (!only_ended || latch_is_set(detour->ended)))
            return join(detour);
    }
    return NULL;
}

void *detours_collect(struct detours *detours)
{
    return join_any(detours, true);
}

void *detours_join(struct detours *detours)
{
    return join_any(detours, false);
}

void detours_end_round(struct detours *detours)
{
    for (guint i = 0; i < detours->all->len; i++) {
        struct detour *detour = detours->all->pdata[i];
        if (!detour->owner && clock_now() > detour->needed_at + FORGET_FAILURE_AFTER)
            g_clear_pointer(&detour->failure, g_free);
        if (!detour->has_left_behind && !detour->failure)
            detour->behind_since = 0;
        detour->has_left_behind = false;
    }
}

static void report_stall(const struct detours *detours, const struct detour *detour)
{
    bool is_hanging = detour->owner && clock_now() > detour->began + PATIENCE;
    g_autofree char *slowness = g_strdup_printf(
        "the query of rule %s %s", detour->rules,
        is_hanging ? "is slow to answer" : "cannot keep up with the events that need it");
    outage_report(detours->peer, detour->rules, detour->failure ? detour->failure : slowness,
                  "the events that need it wait");
}

bool detours_watch(struct detours *detours)
{
    bool has_work = false;
    for (guint i = 0; i < detours->all->len; i++) {
        struct detour *detour = detours->all->pdata[i];
        instant since = detour->behind_since ? detour->behind_since
                        : detour->owner      ? detour->began
                                             : 0;
        has_work |= since != 0;
        if (since && clock_now() > since + detours->runtime->config->stall_after)
            report_stall(detours, detour);
        else
            outage_end(detours->peer, detour->rules);
    }
    return has_work;
}

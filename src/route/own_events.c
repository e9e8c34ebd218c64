#include "own_events.h"

#include "detours.h"

#include <poll.h>
#include <string.h>

static struct inbound *inbounds_of(const GArray *events)
{
    struct inbound *inbounds = g_new0(struct inbound, events->len);
    for (guint i = 0; i < events->len; i++) {
        const struct own_event *event = &g_array_index(events, struct own_event, i);
        inbounds[i] =
            (struct inbound){event->body, strlen(event->body), event->key, .is_own = true};
    }
    return inbounds;
}

static void log_all(const struct inbound *inbounds, size_t count)
{
    /* A repeat only means that another daemon was faster. */
    for (size_t i = 0; i < count; i++)
        if (!inbounds[i].is_repeat)
            inbound_log(&inbounds[i]);
}

/* The events that one detour has. */
struct share {
    GArray *events;
    struct inbound *inbounds;
};

static void share_finish(struct share *share)
{
    log_all(share->inbounds, share->events->len);
    inbounds_clear(share->inbounds, share->events->len);
    g_free(share->inbounds);
    g_array_unref(share->events);
    g_free(share);
}

/* Those that a detour cannot take stay unrouted in the ledger, and so come again. */
static void offer_to_detours(struct detours *detours, const struct inbound *inbounds, size_t count)
{
    g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct inbound *first = inbounds; first < inbounds + count; first++) {
        if (!first->rules || !g_hash_table_add(offered, first->rules))
            continue;
        struct detour *detour = detours_get(detours, first->rules);
        if (!detour_admits(detour, true))
            continue;
        GArray *events = own_events_new();
        for (const struct inbound *inbound = first; inbound < inbounds + count; inbound++)
            if (g_strcmp0(inbound->rules, first->rules) == 0)
                g_array_append_vals(
                    events, &(struct own_event){g_strdup(inbound->place), g_strdup(inbound->text)},
                    1);
        struct share *share = g_new(struct share, 1);
        *share = (struct share){events, inbounds_of(events)};
        detour_start(detour, share->inbounds, events->len, share);
        if (detour_await(detour))
            share_finish(share);
    }
}

/* Returns how many are done. `detours` is NULL unless the routing defers queries. */
static size_t route_all(const struct routing *routing, struct detours *detours)
{
    g_autoptr(GString) after = g_string_new("");
    size_t done = 0;
    for (bool is_routed = true; is_routed && !latch_is_set(routing->runtime->stop);) {
        g_autoptr(GArray) events = ledger_own_events(routing->runtime->ledger, after->str, NULL);
        if (!events || events->len == 0)
            break;
        g_autofree struct inbound *inbounds = inbounds_of(events);
        is_routed = router_route(routing, inbounds, events->len, NULL);
        if (is_routed)
            log_all(inbounds, events->len);
        for (guint i = 0; is_routed && i < events->len; i++)
            done += inbound_is_done(&inbounds[i]);
        offer_to_detours(detours, inbounds, events->len);
        inbounds_clear(inbounds, events->len);
        g_string_assign(after, g_array_index(events, struct own_event, events->len - 1).key);
    }
    return done;
}

bool own_events_route(const struct routing *routing)
{
    return route_all(routing, NULL) > 0;
}

void own_events_run(struct runtime *runtime, struct timers *timers)
{
    OWNED(detours) detours = detours_new(runtime, timers, "own_events");
    struct routing routing = routing_deferred(runtime);
    while (!latch_is_set(runtime->stop)) {
        struct deadline next_look =
            deadline_after(detours_watch(detours) ? SECOND : FOREVER, runtime->stop);
        deadline_wait(next_look, latch_fd(runtime->own_events), POLLIN, NULL);
        latch_clear(runtime->own_events);
        for (struct share *share; (share = detours_collect(detours));)
            share_finish(share);
        route_all(&routing, detours);
        detours_end_round(detours);
    }
    for (struct share *share; (share = detours_join(detours));)
        share_finish(share);
}

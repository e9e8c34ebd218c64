#include "cooldown.h"

#include "alertd/store/ledger_alerts.h"

/* They are of one route and one channel. */
static bool judge_alike(struct ledger *ledger, const GPtrArray *deliveries, GError **error)
{
    const struct routed_delivery *first = deliveries->pdata[0];
    g_autofree struct standing_query *queries = g_new0(struct standing_query, deliveries->len);
    for (guint i = 0; i < deliveries->len; i++)
        queries[i].account = ((struct routed_delivery *)deliveries->pdata[i])->account;
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    /* One who is muted gets a delivery too: its cancellation says why. */
    if (!ledger_standings(ledger, first->route->ledger_name, first->channel->ledger_name,
                          (struct mute_scope){0}, queries, deliveries->len, text, error))
        return false;

    struct policy policy = {.cooldown = first->route->cooldown};
    for (guint i = 0; i < deliveries->len; i++) {
        struct routed_delivery *delivery = deliveries->pdata[i];
        struct standing *standing = &queries[i].standing;
        struct candidate candidate = {
            .address = delivery->address,
            .is_at_most_once = first->channel->retry.on_unknown == ON_UNKNOWN_SKIP,
        };
        enum verdict verdict =
            policy_judge(&policy, &candidate, standing, ledger_now(ledger)).verdict;
        delivery->is_suppressed = verdict != VERDICT_SEND;
        delivery->version = standing->version;
    }
    return true;
}

/* Takes out those of the first one's route and channel. */
static GPtrArray *take_alike(GPtrArray *deliveries)
{
    const struct routed_delivery *first = deliveries->pdata[0];
    GPtrArray *alike = g_ptr_array_new();
    for (guint i = deliveries->len; i-- > 0;) {
        const struct routed_delivery *it = deliveries->pdata[i];
        if (it->route == first->route && it->channel == first->channel)
            g_ptr_array_add(alike, g_ptr_array_steal_index_fast(deliveries, i));
    }
    return alike;
}

bool judge_cooldowns(struct ledger *ledger, struct routed_event *const *events, size_t count,
                     GError **error)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        for (guint j = 0; j < events[i]->deliveries->len; j++) {
            struct routed_delivery *it =
                &g_array_index(events[i]->deliveries, struct routed_delivery, j);
            if (it->route->cooldown > 0)
                g_ptr_array_add(left, it);
        }
    }
    while (left->len > 0) {
        g_autoptr(GPtrArray) alike = take_alike(left);
        if (!judge_alike(ledger, alike, error))
            return false;
    }
    return true;
}

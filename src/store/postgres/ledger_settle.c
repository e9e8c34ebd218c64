#include "alertd/store/ledger_queue.h"

#include "ledger_call.h"

static void add_health(struct params *params, const struct health_report *health)
{
    static const char *const is_down[] = {[HEALTH_UP] = "f", [HEALTH_DOWN] = "t"};
    params_number(params, health->accepted_at);
    params_text(params, is_down[health->health]);
    params_bytes(params, health->reason);
    params_bytes(params, health->event);
}

static void add_settlements(struct params *params, struct settlement *const *settlements,
                            size_t count)
{
    struct list *ids = params_list(params);
    struct list *fences = params_list(params);
    struct list *statuses = params_list(params);
    struct list *waits = params_list(params);
    struct list *ages = params_list(params);
    struct list *doubts = params_list(params);
    struct list *spent = params_list(params);
    struct list *tiers = params_list(params);
    struct list *refusals = params_list(params);
    struct list *awaits = params_list(params);
    struct list *failures = params_list(params);
    struct list *addresses = params_list(params);
    struct list *levels = params_list(params);
    struct list *replies = params_list(params);
    struct list *references = params_list(params);
    struct list *refund_days = params_list(params);
    struct list *events = params_list(params);
    struct list *balances = params_list(params);
    struct list *thresholds = params_list(params);
    struct list *segments = params_list(params);

    instant now = clock_now();
    for (size_t i = 0; i < count; i++) {
        const struct settlement *it = settlements[i];
        list_text(ids, it->claim->id.text);
        list_number(fences, it->claim->fence);
        list_text(statuses, status_name(it->step.status));
        list_number_if(waits, !it->step.is_final, it->step.wait);
        /* Rounded down, so that the cooldown never starts early. */
        list_number_if(ages, it->attempted_at != 0, MAX(now - it->attempted_at - 1, 0));
        list_flag(doubts, it->is_in_doubt);
        list_number(spent, it->step.spent);
        list_number_if(tiers, it->step.tier != TIER_FIRST, it->step.tier);
        list_flag(refusals, it->step.is_refusal);
        list_flag(awaits, it->step.awaits_evidence);
        list_number_if(failures, it->failed_at != 0, it->failed_at);
        list_text(addresses, it->address);
        list_text(levels, it->level);
        list_bytes(replies, it->reply);
        list_bytes(references, it->reference);
        list_number_if(refund_days, it->refund_day != 0, it->refund_day);
        list_bytes(events, it->event);
        list_text(balances, it->balance);
        list_text(thresholds, it->threshold);
        list_number_if(segments, it->segments != 0, it->segments);
    }
}

static void add_texts(struct params *params, struct settlement *const *settlements, size_t count)
{
    struct list *ids = params_list(params);
    struct list *subjects = params_list(params);
    struct list *texts = params_list(params);
    struct list *pages = params_list(params);
    for (size_t i = 0; i < count; i++) {
        const struct settlement *it = settlements[i];
        if (!it->text)
            continue;
        list_text(ids, it->claim->id.text);
        list_bytes(subjects, it->subject);
        list_bytes(texts, it->text);
        list_bytes(pages, it->html);
    }
}

bool ledger_settle(struct ledger *ledger, const struct channel *carrier,
                   struct settlement *const *settlements, size_t count,
                   struct health_report *health, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, carrier->ledger_name);
    params_number(params, carrier->feedback.confirm_after);
    add_settlements(params, settlements, count);
    add_texts(params, settlements, count);
    add_health(params, health);
    g_autoptr(PGresult) rows = ledger_call(ledger, "settle", params, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        if (!cell_text(rows, row, 0)) {
            health->has_woken_others = true;
            continue;
        }
        struct settlement *it = settlements[cell_number(rows, row, 0)];
        it->is_ignored = cell_number(rows, row, 1) > it->claim->lapses;
    }
    return rows != NULL;
}

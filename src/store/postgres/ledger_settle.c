#include "alertd/store/ledger_queue.h"

#include "ledger_call.h"

static void add_attempt(struct records *records, const struct settlement *it)
{
    /* Rounded down, so that the cooldown never starts early. */
    field_number(records, "age_ms", MAX(clock_now() - it->attempted_at - 1, 0));
    if (it->is_in_doubt)
        field_flag(records, "is_in_doubt", true);
    if (it->address_step.is_final && it->address_step.status != STATUS_SENT)
        field_flag(records, "is_dead", it->is_dead_address);
    field_bytes(records, "reference", it->reference);
    field_text(records, "level", it->level);
    field_figures(records, it->figures);
    field_number_if(records, "segments", it->segments != 0, it->segments);
    field_bytes(records, "subject", it->subject);
    field_bytes(records, "text", it->text);
    field_bytes(records, "html", it->html);
}

static void add_settlement(struct records *records, const struct settlement *it)
{
    struct next_step step = it->address_step;
    field_text(records, "id", it->claim->id.text);
    field_number(records, "place", it->claim->place);
    field_number(records, "fence", it->claim->fence);

    field_text(records, "status", status_name(step.status));
    field_flag(records, "is_final", step.is_final);
    field_text(records, "address", it->address);
    field_bytes(records, "reply", it->reply);
    field_number(records, "attempts", it->record.attempts);
    field_number_if(records, "unknowns", it->record.unknowns > 0, it->record.unknowns);
    if (!step.is_final) {
        field_number_if(records, "wait_ms", step.status != STATUS_UNCHANGED, step.wait);
        field_number_if(records, "tier", step.tier != TIER_FIRST, step.tier);
        field_flag(records, "awaits_witness", step.awaits_witness);
        field_number(records, "refusals", it->record.refusals);
        field_number(records, "retrying_ms", it->record.retrying);
    }
    if (it->attempted_at)
        add_attempt(records, it);
    field_number_if(records, "refund_day", it->refund_day != 0, it->refund_day);
    field_text(records, "new_list", it->new_list);

    field_text(records, "delivery_status",
               it->claim->is_sent ? NULL : status_name(it->step.status));
    field_flag(records, "is_last", it->step.is_final);
    field_bytes(records, "event", it->event);
}

bool ledger_settle(struct ledger *ledger, const struct channel *carrier,
                   struct settlement *const *settlements, size_t count,
                   struct health_report *health, GError **error)
{
    static const char *const is_down[] = {[HEALTH_UP] = "f", [HEALTH_DOWN] = "t"};
    OWNED(params) params = params_new();
    params_text(params, carrier->ledger_name);
    params_number(params, carrier->feedback.confirm_after);
    params_text(params, carrier->price);
    struct records *records = params_records(params);
    for (size_t i = 0; i < count; i++) {
        records_add(records);
        field_number(records, "index", (int64_t)i);
        add_settlement(records, settlements[i]);
        /* The list's next address may be in any tier. */
        health->has_woken_others |= settlements[i]->claim->list || settlements[i]->new_list;
    }
    params_number(params, health->accepted_at);
    params_text(params, is_down[health->health]);
    params_bytes(params, health->reason);
    params_bytes(params, health->event);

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

#include "alertd/store/ledger_queue.h"

#include "ledger_call.h"
#include "row.h"

void claim_clear(struct claim *claim)
{
    g_free(claim->origin);
    g_free(claim->channel);
    g_free(claim->account);
    g_free(claim->overrides_level);
    g_free(claim->address);
    g_free(claim->list);
    g_free(claim->others_untried);
    g_free(claim->others_ended);
    g_free(claim->reached);
    g_free(claim->first_reply);
    g_free(claim->escalated_from);
    g_free(claim->event);
}

static struct params *params_of_scope(const struct claim_scope *scope)
{
    struct params *params = params_new();
    params_text(params, scope->carrier);
    params_text(params, scope->origin);
    struct list *queues = params_list(params);
    struct list *tiers = params_list(params);
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        for (size_t i = 0; i < scope->queue_count; i++) {
            if (scope->queues[i].tiers & TIER_BIT(tier)) {
                list_text(queues, scope->queues[i].name);
                list_number(tiers, tier);
            }
        }
    }
    return params;
}

static struct claim read_claim(struct row row)
{
    struct claim claim = {
        .place = (int)row_number(row, "place"),
        .fence = row_number(row, "fence"),
        .origin = row_copy(row, "origin"),
        .channel = row_copy(row, "channel"),
        .account = row_copy(row, "account"),
        .overrides_level = row_copy(row, "overrides_level"),
        .address = row_copy(row, "address"),
        .escalated_from = row_copy(row, "escalated_from"),
        .created_at = row_number(row, "created_at"),
        .due_at = row_number(row, "due_at"),
        .tier = (enum tier)row_number(row, "tier"),
        .record.attempts = (unsigned)row_number(row, "attempts"),
        .record.unknowns = (unsigned)row_number(row, "unknowns"),
        .record.refusals = (unsigned)row_number(row, "refusals"),
        .record.retrying = row_number(row, "retrying_ms"),
        .record.has_missed = row_flag(row, "has_missed"),
        .failed_at = row_number(row, "failed_at"),
        .lapses = (unsigned)row_number(row, "lapses"),
        .was_started = row_flag(row, "started"),
        .is_reported = row_flag(row, "is_reported"),
        .has_mutes = row_flag(row, "has_mutes"),
        .accepted_at = row_number(row, "accepted_at"),
        .event = row_copy(row, "body"),
        .event_is_own = row_flag(row, "is_own"),
        .list = row_copy(row, "list"),
        .is_sent = row_flag(row, "is_sent") || row_flag(row, "is_reported"),
        .is_superseded = row_flag(row, "is_superseded"),
        .others_waiting = (unsigned)row_number(row, "others_waiting"),
        .others_untried = row_copy(row, "others_untried"),
        .others_ended = row_copy(row, "others_ended"),
        .reached = row_copy(row, "reached"),
        .first_reply = row_copy(row, "first_reply"),
    };
    g_autofree char *id = row_copy(row, "id");
    g_strlcpy(claim.id.text, id, sizeof claim.id.text);
    return claim;
}

GArray *ledger_claim(struct ledger *ledger, const struct claim_scope *scope,
                     const struct claim_limits *limits, GError **error)
{
    OWNED(params) params = params_of_scope(scope);
    params_number(params, limits->since);
    params_number(params, limits->total);
    params_number(params, limits->first_tries);
    params_number(params, limits->retries);
    params_number(params, limits->bytes);
    params_flag(params, limits->is_probe);
    params_number(params, limits->lease);
    params_text(params, limits->only);
    g_autoptr(PGresult) rows = ledger_call(ledger, "claim", params, error);
    if (!rows)
        return NULL;
    GArray *claims = g_array_new(false, false, sizeof(struct claim));
    for (struct row row = {.rows = rows}; row.index < PQntuples(rows); row.index++) {
        struct claim claim = read_claim(row);
        g_array_append_val(claims, claim);
    }
    return claims;
}

bool ledger_next_due(struct ledger *ledger, const struct claim_scope *scope,
                     millis waits[TIER_COUNT], GError **error)
{
    OWNED(params) params = params_of_scope(scope);
    g_autoptr(PGresult) rows = ledger_call(ledger, "next_due", params, error);
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        waits[tier] = FOREVER;
    for (int row = 0; row < PQntuples(rows); row++)
        waits[cell_number(rows, row, 0)] = cell_number(rows, row, 1);
    return rows != NULL;
}

bool ledger_permit(struct ledger *ledger, const struct channel *channel, unsigned wanted,
                   millis horizon, int32_t today, struct permit *permit, GError **error)
{
    struct rate rate = channel->rate;
    char gap[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(gap, sizeof gap, rate.count ? (double)rate.period / rate.count : 0);

    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_number(params, wanted);
    params_text(params, gap);
    params_number(params, horizon);
    params_number(params, today);
    params_number(params, channel->daily_limit);
    g_autoptr(PGresult) rows = ledger_call(ledger, "permit", params, error);
    if (!rows)
        return false;
    *permit = (struct permit){
        .granted = (unsigned)cell_number(rows, 0, 0),
        .first_in = cell_number(rows, 0, 1),
        .used_today = cell_number(rows, 0, 2),
    };
    return true;
}

bool ledger_start(struct ledger *ledger, const struct claim *claim, const char *carrier,
                  const char *level, struct figures figures, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, claim->id.text);
    params_number(params, claim->fence);
    params_text(params, carrier);
    params_text(params, level);
    params_text(params, figures.balance);
    params_text(params, figures.threshold);
    params_number(params, figures.period);
    g_autoptr(PGresult) rows = ledger_call(ledger, "start", params, error);
    return rows && (cell_flag(rows, 0, 0) ||
                    error_set(error, ERROR_INVALID, "the delivery has changed hands"));
}

bool ledger_failed_before(struct ledger *ledger, const struct claim *claim, const char *address)
{
    OWNED(params) params = params_new();
    params_text(params, claim->account);
    params_text(params, claim->channel);
    params_text(params, address);
    g_autoptr(PGresult) rows = ledger_call(ledger, "failed_before", params, NULL);
    return rows && cell_flag(rows, 0, 0);
}

#include "alertd/store/ledger_queue.h"

#include "ledger_call.h"

void claim_clear(struct claim *claim)
{
    g_free(claim->origin);
    g_free(claim->channel);
    g_free(claim->account);
    g_free(claim->cuts_into);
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

static struct claim read_claim(const PGresult *rows, int row)
{
    enum {
        ID,
        FENCE,
        ORIGIN,
        CHANNEL,
        ACCOUNT,
        CUTS_INTO,
        ESCALATED_FROM,
        CREATED_AT,
        DUE_AT,
        TIER,
        ATTEMPTS,
        UNKNOWNS,
        REFUSALS,
        LAPSES,
        RETRYING,
        FAILED_AT,
        STARTED,
        MUTED,
        IS_SENT,
        IS_SUPERSEDED,
        HAS_RECIPIENTS,
        HAS_ADDRESS_MUTES,
        ACCEPTED_AT,
        BODY,
        IS_OWN
    };
    struct claim claim = {
        .fence = (int)cell_number(rows, row, FENCE),
        .origin = g_strdup(cell_text(rows, row, ORIGIN)),
        .channel = g_strdup(cell_text(rows, row, CHANNEL)),
        .account = g_strdup(cell_text(rows, row, ACCOUNT)),
        .cuts_into = g_strdup(cell_text(rows, row, CUTS_INTO)),
        .escalated_from = g_strdup(cell_text(rows, row, ESCALATED_FROM)),
        .created_at = cell_number(rows, row, CREATED_AT),
        .due_at = cell_number(rows, row, DUE_AT),
        .tier = (enum tier)cell_number(rows, row, TIER),
        .record.attempts = (unsigned)cell_number(rows, row, ATTEMPTS),
        .record.unknowns = (unsigned)cell_number(rows, row, UNKNOWNS),
        .record.refusals = (unsigned)cell_number(rows, row, REFUSALS),
        .record.retrying = cell_number(rows, row, RETRYING),
        .failed_at = cell_number(rows, row, FAILED_AT),
        .lapses = (unsigned)cell_number(rows, row, LAPSES),
        .was_started = cell_flag(rows, row, STARTED),
        .is_muted = cell_flag(rows, row, MUTED),
        .is_sent = cell_flag(rows, row, IS_SENT),
        .is_superseded = cell_flag(rows, row, IS_SUPERSEDED),
        .has_recipients = cell_flag(rows, row, HAS_RECIPIENTS),
        .has_address_mutes = cell_flag(rows, row, HAS_ADDRESS_MUTES),
        .accepted_at = cell_number(rows, row, ACCEPTED_AT),
        .event = cell_bytes(rows, row, BODY),
        .event_is_own = cell_flag(rows, row, IS_OWN),
    };
    g_strlcpy(claim.id.text, cell_text(rows, row, ID), sizeof claim.id.text);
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
    for (int row = 0; row < PQntuples(rows); row++) {
        struct claim claim = read_claim(rows, row);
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
                  GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, claim->id.text);
    params_number(params, claim->fence);
    params_text(params, carrier);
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

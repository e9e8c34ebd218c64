#include "recovery.h"

#include "alertd/store/ledger_alerts.h"

/* Records the last_alerted_at of those accounts for which it is news to the ledger. */
static bool import_rearmed(struct ledger *ledger, const char *origin, const char *channel,
                           const GPtrArray *accounts, GError **error)
{
    g_autofree struct standing_query *queries = g_new0(struct standing_query, accounts->len);
    for (guint i = 0; i < accounts->len; i++)
        queries[i].account = account_id(accounts->pdata[i]);
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    if (!ledger_standings(ledger, origin, channel, (struct mute_scope){0}, queries, accounts->len,
                          text, error))
        return false;

    g_autofree struct new_alert *alerts = g_new(struct new_alert, accounts->len);
    size_t count = 0;
    for (guint i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        const struct standing *standing = &queries[i].standing;
        if (!standing->pending && account->last_alerted_at > standing->last_told_at)
            alerts[count++] = (struct new_alert){
                .id = identifier_new(ledger_now(ledger)),
                .account = account_id(account),
                .level = "",
                .version = standing->version,
                .imported_at = account->last_alerted_at,
                .is_rearmed = true,
            };
    }
    return ledger_record_alerts(ledger, origin, channel, alerts, count, error);
}

static bool has_rearmed_unseen(const struct policy *policy, const struct account *account,
                               wall_time now)
{
    wall_time alerted_at = account->last_alerted_at;
    return alerted_at <= now && now < alerted_at + policy->cooldown && account->flaw == FLAW_NONE &&
           account_is_healthy(account) && policy_rearms(policy, account_figures(account));
}

bool recovery_sweep_alerted_elsewhere(struct runtime *runtime, const struct rule *rule,
                                      GError **error)
{
    watchdog_expect(runtime->watchdog, rule->query_timeout);
    OWNED(spool) alerted = source_having(runtime->source, rule, "last_alerted_at", error);
    const GPtrArray *page = NULL;
    while (alerted && (page = spool_read(alerted, error)) && page->len > 0) {
        watchdog_expect(runtime->watchdog, 0);
        g_autoptr(GPtrArray) accounts = g_ptr_array_new();
        for (guint i = 0; i < page->len; i++)
            if (has_rearmed_unseen(&rule->policy, page->pdata[i], ledger_now(runtime->ledger)))
                g_ptr_array_add(accounts, page->pdata[i]);
        for (size_t i = 0; accounts->len > 0 && i < rule->channel_count; i++)
            if (!import_rearmed(runtime->ledger, rule->ledger_name,
                                rule->channels[i].channel->ledger_name, accounts, error))
                return false;
    }
    return page != NULL;
}

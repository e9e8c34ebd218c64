#include "rearm.h"

#include "alertd/store/ledger_alerts.h"

bool rearm_levels(struct ledger *ledger, const struct rule *rule, const struct channel *channel,
                  const GPtrArray *accounts, wall_time read_at, GError **error)
{
    if (accounts->len == 0)
        return true;
    g_autofree struct standing_query *queries = g_new0(struct standing_query, accounts->len);
    for (guint i = 0; i < accounts->len; i++)
        queries[i].account = account_id(accounts->pdata[i]);
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    if (!ledger_standings(ledger, rule->ledger_name, channel->ledger_name, (struct mute_scope){0},
                          queries, accounts->len, text, error))
        return false;

    size_t count = 0;
    for (guint i = 0; i < accounts->len; i++) {
        struct past_alert *told = &queries[i].standing.told;
        told->rearmed_to =
            policy_rearms_to(&rule->policy, *told, account_figures(accounts->pdata[i]));
        if (told->rearmed_to && told->since <= read_at)
            queries[count++] = queries[i];
    }
    return ledger_rearm_levels(ledger, rule->ledger_name, channel->ledger_name, queries, count,
                               error);
}

bool rearm_levels_of_healthy(struct ledger *ledger, const struct rule *rule,
                             const struct roster *roster, const GPtrArray *ids, wall_time read_at,
                             GError **error)
{
    const struct policy *policy = &rule->policy;
    if (!policy->rearm.amount || policy->level_count == 0)
        return true;
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func((GDestroyNotify)account_free);
    for (guint i = 0; i < ids->len; i++) {
        const struct account *account = roster_get(roster, ids->pdata[i]);
        /* Under warn_before it takes more than the margin to end the whole cooldown. */
        if (account && !account->is_due && !account_flaw(account) &&
            figures_are_numbers(account_figures(account)) &&
            (rule->warn_before || !policy_rearms(policy, account_figures(account))))
            g_ptr_array_add(accounts, account_copy(account));
    }
    for (size_t i = 0; i < rule->channel_count; i++)
        if (!rearm_levels(ledger, rule, rule->channels[i].channel, accounts, read_at, error))
            return false;
    return true;
}

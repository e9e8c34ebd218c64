#include "recovery.h"

#include "alertd/core/amount.h"
#include "alertd/delivery/pool.h"
#include "alertd/message/payload.h"
#include "alertd/store/ledger_recoveries.h"
#include "episodes.h"
#include "rearm.h"

#define RECOVERED "account.recovered"

bool recovery_is_urgent(const struct runtime *runtime, const struct rule *rule)
{
    for (size_t i = 0; i < rule->channel_count; i++)
        if (rule->channels[i].delay > 0)
            return true;
    return rule->policy.rearm.amount || payload_is_wanted(runtime->config, RECOVERED);
}

/* Since the alert, as far as is known. */
static bool has_improved(const struct rule *rule, const struct account *account,
                         const struct recoverable *cooldown)
{
    const char *balance = account_figures(account).balance;
    int better = rule->policy.kind == RULE_QUOTA ? -1 : 1;
    return !amount_is_valid(cooldown->balance) || !amount_is_valid(balance) ||
           amount_compare(balance, cooldown->balance) * better > 0;
}

/* An account that was due by the time left looks healthy once Redis has lost its pace. So under
 * warn_before it takes a balance above the one in the alert, or less use of a quota. */
static bool has_recovered(const struct rule *rule, const struct account *account,
                          const struct recoverable *cooldown)
{
    return account_is_healthy(account) &&
           (!rule->warn_before || cooldown->was_recovered || has_improved(rule, account, cooldown));
}

static bool mark_recovered(struct runtime *runtime, const struct rule *rule, GArray *cooldowns,
                           const struct roster *roster, GError **error)
{
    bool is_wanted = payload_is_wanted(runtime->config, RECOVERED);
    bool has_news = false;
    for (guint i = 0; i < cooldowns->len; i++) {
        struct recoverable *cooldown = &g_array_index(cooldowns, struct recoverable, i);
        const struct account *account = roster_get(roster, cooldown->account);
        if (!account || !has_recovered(rule, account, cooldown))
            continue;
        cooldown->is_healthy = has_news = true;
        /* A lowered threshold is no top-up, but a raised quota is. */
        cooldown->has_risen =
            rule->policy.kind == RULE_QUOTA || has_improved(rule, account, cooldown);
        cooldown->rearms = policy_rearms(&rule->policy, account_figures(account));
        if (is_wanted && !cooldown->was_recovered) {
            json_t *fields = payload_fields_of(account);
            json_object_set_new(fields, "rule", json_string(rule->name));
            cooldown->event =
                payload_of_own_event(RECOVERED, ledger_now(runtime->ledger), 1, fields, NULL);
        }
    }
    if (!ledger_recover(runtime->ledger, rule, cooldowns, error))
        return false;
    for (size_t i = 0; has_news && i < rule->channel_count; i++)
        pool_notify(runtime_pool(runtime, rule->channels[i].channel), rule->ledger_name);
    if (has_news && is_wanted)
        latch_set(runtime->own_events);
    return true;
}

/* The rows are read last, so that none is older than its alert or its episode. The episodes end
 * last, so that a failure in between leaves the account to the next scan. */
bool recovery_check(struct runtime *runtime, const struct rule *rule, const GPtrArray *ids,
                    GError **error)
{
    if (ids->len == 0)
        return true;
    struct ledger *ledger = runtime->ledger;
    watchdog_expect(runtime->watchdog, rule->query_timeout);
    g_autoptr(GHashTable) open = ledger_open_episodes(ledger, rule, ids, error);
    bool only_recent = !recovery_is_urgent(runtime, rule);
    g_autoptr(GArray) cooldowns =
        open ? ledger_recoverable(ledger, rule, ids, only_recent, error) : NULL;
    if (!cooldowns || cooldowns->len + g_hash_table_size(open) == 0)
        return cooldowns != NULL;
    struct read_time began = {clock_now(), ledger_now(ledger)};
    OWNED(roster) roster = source_roster(runtime->source, rule, ids, error);
    return roster && mark_recovered(runtime, rule, cooldowns, roster, error) &&
           rearm_levels_of_healthy(ledger, rule, roster, ids, began.by_ledger, error) &&
           episodes_end(ledger, rule, open, roster, began, error);
}

bool recovery_check_watched(struct runtime *runtime, const struct rule *rule, GError **error)
{
    bool only_recent = !recovery_is_urgent(runtime, rule);
    g_autoptr(GString) after = g_string_new(NULL);
    do {
        watchdog_expect(runtime->watchdog, 0);
        g_autoptr(GPtrArray) ids =
            ledger_watched_accounts(runtime->ledger, rule, after, only_recent, error);
        if (!ids || !recovery_check(runtime, rule, ids, error))
            return false;
    } while (after->len > 0);
    return true;
}

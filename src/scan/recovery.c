#include "recovery.h"

#include "alertd/core/amount.h"
#include "alertd/delivery/pool.h"
#include "alertd/message/payload.h"
#include "alertd/store/ledger_recoveries.h"
#include "fingerprint.h"

#define BATCH 1000
#define RECOVERED "account.recovered"

bool recovery_is_urgent(const struct runtime *runtime, const struct rule *rule)
{
    for (size_t i = 0; i < rule->channel_count; i++)
        if (rule->channels[i].delay > 0)
            return true;
    return rule->policy.rearm.amount || payload_is_wanted(runtime->config, RECOVERED);
}

/* An account that was due by the time left looks healthy once Redis has lost its pace. So under
 * warn_before it takes a balance above the one in the alert. */
static bool has_recovered(const struct rule *rule, const struct account *account,
                          const struct recoverable *cooldown)
{
    const char *balance = account_figures(account).balance;
    return account_is_healthy(account) &&
           (!rule->warn_before || cooldown->was_recovered || !amount_is_valid(cooldown->balance) ||
            !amount_is_valid(balance) || amount_compare(balance, cooldown->balance) > 0);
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

/* Empties `ids`. The rows are read after the cooldowns, so that none is older than its alert. */
static bool check_accounts(struct runtime *runtime, const struct rule *rule, GPtrArray *ids,
                           GError **error)
{
    if (ids->len == 0)
        return true;
    watchdog_expect(runtime->watchdog, rule->query_timeout);
    g_autoptr(GArray) cooldowns = ledger_recoverable(runtime->ledger, rule, ids, error);
    if (!cooldowns)
        return false;
    OWNED(roster) roster = cooldowns->len ? source_roster(runtime->source, rule, ids, error) : NULL;
    g_ptr_array_set_size(ids, 0);
    return cooldowns->len == 0 ||
           (roster && mark_recovered(runtime, rule, cooldowns, roster, error));
}

static GArray *set_of_ids(struct spool *rows, GError **error)
{
    g_autoptr(GArray) set =
        g_array_sized_new(false, false, sizeof(int64_t), (guint)spool_count(rows));
    const GPtrArray *page;
    while ((page = spool_read(rows, error)) && page->len > 0) {
        for (guint i = 0; i < page->len; i++) {
            int64_t fingerprint = fingerprint_of(account_id(page->pdata[i]), NULL);
            g_array_append_val(set, fingerprint);
        }
    }
    fingerprints_sort(set);
    return page ? g_steal_pointer(&set) : NULL;
}

GArray *recovery_sweep(struct runtime *runtime, const struct rule *rule, struct spool *due,
                       GError **error)
{
    g_autoptr(GArray) due_ids = set_of_ids(due, error);
    if (!due_ids)
        return NULL;
    g_autoptr(GArray) not_rearmed = g_array_new(false, false, sizeof(int64_t));
    /* For reports alone, an account that left the query long ago is not worth asking after. */
    bool only_recent = !recovery_is_urgent(runtime, rule);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) after = g_string_new(NULL);
    for (;;) {
        watchdog_expect(runtime->watchdog, rule->query_timeout);
        g_autoptr(GPtrArray) page =
            ledger_unrecovered(runtime->ledger, rule, after->str, only_recent, error);
        if (!page)
            return NULL;
        if (page->len == 0)
            break;
        for (guint i = 0; i < page->len; i++) {
            int64_t account = fingerprint_of(page->pdata[i], NULL);
            if (!fingerprints_find(due_ids, account, NULL))
                g_ptr_array_add(ids, g_strdup(page->pdata[i]));
            else if (rule->policy.rearm.amount)
                g_array_append_val(not_rearmed, account);
            if (ids->len == BATCH && !check_accounts(runtime, rule, ids, error))
                return NULL;
        }
        g_string_assign(after, page->pdata[page->len - 1]);
    }
    fingerprints_sort(not_rearmed);
    return check_accounts(runtime, rule, ids, error) ? g_steal_pointer(&not_rearmed) : NULL;
}

bool recovery_check(struct runtime *runtime, const struct rule *rule, struct spool *rows,
                    GError **error)
{
    g_autoptr(GPtrArray) healthy = g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *page;
    while ((page = spool_read(rows, error)) && page->len > 0)
        for (guint i = 0; i < page->len; i++)
            if (account_is_healthy(page->pdata[i]))
                g_ptr_array_add(healthy, g_strdup(account_id(page->pdata[i])));
    return page && check_accounts(runtime, rule, healthy, error);
}

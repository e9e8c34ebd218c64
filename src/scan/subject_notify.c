/* Acts on the judgements: the cooldown keys first, then the ledger. */
#include "subject_keys.h"

#include "rearm.h"

static GPtrArray *observers_with(const struct subject *subject, enum verdict verdict)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < subject->observers->len; i++) {
        struct observer *observer = subject_observer(subject, i);
        if (observer->judgement.verdict == verdict)
            g_ptr_array_add(found, observer);
    }
    return found;
}

static void restore_keys(struct subject *subject)
{
    millis cooldown = subject->rule->policy.cooldown;
    g_autoptr(GPtrArray) cooling = observers_with(subject, VERDICT_COOLDOWN);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < cooling->len; i++) {
        struct observer *observer = cooling->pdata[i];
        struct cooldown_key *key = &observer->key;
        struct past_alert told = observer->standing.told;
        if (!told.level)
            continue;
        struct stamp stamp = policy_stamp(&subject->rule->policy, told.level, told.figures);
        if (key->state == KEY_SENT && key->cooldown == cooldown &&
            g_str_equal(key->level, stamp.text))
            continue;
        key->cooldown = cooldown;
        key->sent_at = told.since;
        g_strlcpy(key->level, stamp.text, sizeof key->level);
        g_ptr_array_add(keys, key);
    }
    if (keys->len > 0)
        gate_confirm(subject->gate, KEYS(keys), ledger_now(subject->ledger));
}

static bool rearm_risen(struct subject *subject, GError **error)
{
    const struct rule *rule = subject->rule;
    g_autoptr(GPtrArray) risen = g_ptr_array_new_with_free_func((GDestroyNotify)account_free);
    for (guint i = 0; rule->policy.rearm.amount && i < subject->observers->len; i++) {
        const struct observer *observer = subject_observer(subject, i);
        if (observer->standing.told.level &&
            policy_rearms_to(&rule->policy, observer->standing.told,
                             account_figures(observer->account)))
            g_ptr_array_add(risen, account_copy(observer->account));
    }
    return rearm_levels(subject->ledger, rule, subject->channel, risen, subject->began, error);
}

static struct new_alert alert_for(const struct subject *subject, const struct observer *observer)
{
    return (struct new_alert){
        .id = identifier_new(ledger_now(subject->ledger)),
        .account = observer->key.account,
        .address = observer->recipient.address,
        .level = policy_level(&subject->rule->policy, account_figures(observer->account)),
        .overrides_level = observer->judgement.overrides_level,
        .escalated_from = observer->escalated_from ? observer->escalated_from->ledger_name : NULL,
        .version = observer->standing.version,
        .figures = account_figures(observer->account),
    };
}

static bool record(struct subject *subject, struct new_alert *alerts, size_t count, GError **error)
{
    return ledger_record_alerts(subject->ledger, subject->rule->ledger_name,
                                subject->channel->ledger_name, alerts, count, error);
}

/* An alert sent by other means needs a cooldown, for recoveries and resets to be marked on.
 * A last_alerted_at in the future is recorded as now, or it would suppress even once corrected. */
static bool import_alerts(struct subject *subject, GError **error)
{
    g_autoptr(GPtrArray) alerted = observers_with(subject, VERDICT_ALERTED_ELSEWHERE);
    struct new_alert *alerts = g_new(struct new_alert, alerted->len);
    for (guint i = 0; i < alerted->len; i++) {
        const struct observer *observer = alerted->pdata[i];
        alerts[i] = alert_for(subject, observer);
        alerts[i].imported_at =
            MIN(observer->account->last_alerted_at, ledger_now(subject->ledger));
    }
    bool is_done = record(subject, alerts, alerted->len, error);
    g_free(alerts);
    return is_done;
}

/* Leaves in `owed`, and in `alerts`, those whose key no other program has taken. */
static void take_keys(struct subject *subject, GPtrArray *owed, struct new_alert *alerts)
{
    for (guint i = 0; i < owed->len; i++) {
        struct observer *observer = owed->pdata[i];
        alerts[i] = alert_for(subject, observer);
        observer->key.delivery = g_string_chunk_insert(subject->text, alerts[i].id.text);
        observer->key.cooldown = subject->rule->policy.cooldown;
    }
    g_autoptr(GPtrArray) keys = keys_of(owed);
    gate_take(subject->gate, KEYS(keys));

    int kept = 0;
    for (guint i = 0; i < owed->len; i++) {
        struct observer *observer = owed->pdata[i];
        if (observer->key.state == KEY_FOREIGN) {
            observer->judgement.verdict = VERDICT_FOREIGN_KEY;
        } else {
            alerts[kept] = alerts[i];
            owed->pdata[kept++] = observer;
        }
    }
    g_ptr_array_set_size(owed, kept);
}

bool subject_notify(struct subject *subject, GError **error)
{
    restore_keys(subject);
    if (!rearm_risen(subject, error) || !import_alerts(subject, error))
        return false;
    g_autoptr(GPtrArray) owed = observers_with(subject, VERDICT_SEND);
    if (owed->len == 0)
        return true;

    struct new_alert *alerts = g_new(struct new_alert, owed->len);
    take_keys(subject, owed, alerts);
    bool is_done = record(subject, alerts, owed->len, error);
    /* Another daemon was first. The key stays pending, which sends every reader to the ledger. */
    for (guint i = 0; i < owed->len; i++)
        if (!alerts[i].is_recorded)
            ((struct observer *)owed->pdata[i])->judgement.verdict = VERDICT_WAITING;
    g_free(alerts);
    return is_done;
}
